# Makes interactions.tsv: R's own tests of interaction for each pair of
# cohort.tsv. Run it in this folder.

cohort <- read.delim("cohort.tsv")
cohort$survival <- survival::Surv(cohort$months, cohort$died)
cohort$risk <- as.numeric(cohort$disease == max(cohort$disease))

fit <- function(trait, terms, rows) {
  formula <- reformulate(c("age", "site", terms), trait)
  suppressWarnings(switch(trait,
    survival = survival::coxph(formula, rows, eps = 1e-12, toler.chol = 1e-13, iter.max = 200),
    disease = glm(formula, binomial, rows, epsilon = 1e-13, maxit = 200),
    lm(formula, rows)
  ))
}

# The test of some terms against fewer, beside the covariates.
against <- function(trait, terms, fewer, freedom, rows) {
  full <- fit(trait, terms, rows)
  reduced <- fit(trait, fewer, rows)
  lr <- 2 * as.numeric(logLik(full) - logLik(reduced))
  is_linear <- trait %in% c("level", "risk")
  p <- if (is_linear) anova(reduced, full)[2, "Pr(>F)"] else pchisq(lr, freedom, lower.tail = FALSE)
  c(lr = lr, df = freedom, p_interaction = p)
}

pair_tests <- function(trait, test, pair) {
  rows <- cohort[complete.cases(cohort[pair]), ]
  rows$a <- rows[[pair[1]]]
  rows$b <- rows[[pair[2]]]
  rows$ab <- rows$a * rows$b
  rows$cell <- interaction(rows[pair], drop = TRUE)
  counts <- c("a", "b")
  if (test == "product") {
    product <- coef(summary(fit(trait, c(counts, "ab"), rows)))["ab", ]
    se <- product[[if (trait == "survival") "se(coef)" else "Std. Error"]]
    wald <- c(beta = product[[1]], se = se, p_product = product[[length(product)]])
    return(c(against(trait, c(counts, "ab"), counts, 1, rows), wald))
  }
  factors <- c("factor(a)", "factor(b)")
  freedom <- nlevels(rows$cell) - qr(model.matrix(reformulate(factors), rows))$rank
  against(trait, "cell", factors, freedom, rows)
}

options <- c(
  survival = "--time months --event died",
  disease = "--pheno-name disease",
  risk = "--pheno-name disease --scale risk",
  level = "--pheno-name level"
)
lines <- character()
for (trait in names(options)) {
  for (test in c("genotypic", "product")) {
    line <- function(pair) {
      values <- pair_tests(trait, test, pair)
      paste(c(paste(pair, collapse = "+"), sprintf("%s=%.9g", names(values), values)), collapse = "\t")
    }
    arguments <- paste(options[[trait]], "--covar-name age,site --method interaction --test", test)
    lines <- c(lines, arguments, combn(paste0("snp", 1:6), 2, line))
  }
}
writeLines(lines, "interactions.tsv")
