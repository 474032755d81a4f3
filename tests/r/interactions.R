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

# Makes cell_effects.tsv: each cell against the largest, from a term for each
# cell and from the variants as factors.
cell_effects <- function(trait, pair) {
  rows <- cohort[complete.cases(cohort[pair]), ]
  rows$a <- factor(rows[[pair[1]]])
  rows$b <- factor(rows[[pair[2]]])
  number <- 3 * rows[[pair[1]]] + rows[[pair[2]]]
  largest <- names(which.max(table(number)))
  rows$cell <- relevel(factor(number), largest)
  full <- fit(trait, "cell", rows)
  main <- coef(fit(trait, c("a", "b"), rows))
  predicted <- function(cell) sum(main[paste0(c("a", "b"), c(cell %/% 3, cell %% 3))], na.rm = TRUE)
  cells <- as.numeric(levels(rows$cell)[-1])
  terms <- paste0("cell", cells)
  se <- sqrt(diag(vcov(full)))[terms]
  # A cell with no cases has no finite effect.
  finite <- function(values) ifelse(se < 100, sprintf("%.7g", values), "NA")
  data.frame(
    trait = trait, model = paste(pair, collapse = "+"), reference = largest, cell = cells,
    effect = finite(coef(full)[terms]), se = finite(se),
    predicted = sprintf("%.7g", sapply(cells, predicted) - predicted(as.numeric(largest)))
  )
}

effects <- do.call(rbind, lapply(names(options), cell_effects, c("snp1", "snp2")))
write.table(effects, "cell_effects.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
