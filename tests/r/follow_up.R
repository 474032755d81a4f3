# Makes follow_up.tsv and groups.tsv: R's own follow-up of each model of
# cohort.tsv, and its tests of each pair's risk groups. Run it in this folder.

cohort <- read.delim("cohort.tsv")
ids <- paste0("snp", 1:8)
cohort$survival <- survival::Surv(cohort$months, cohort$died)

fit <- function(trait, terms, rows) {
  formula <- reformulate(c("1", terms), trait)
  suppressWarnings(switch(trait,
    survival = survival::coxph(formula, rows, eps = 1e-12, toler.chol = 1e-13, iter.max = 200),
    disease = glm(formula, binomial, rows, epsilon = 1e-13, maxit = 200),
    level = lm(formula, rows)
  ))
}

# The likelihood-ratio test of one term a cell against some of the variants.
cells_against <- function(trait, covariates, model, smaller) {
  rows <- cohort[complete.cases(cohort[model]), ]
  rows$cell <- interaction(rows[model], drop = TRUE)
  rows[model] <- lapply(rows[model], factor)
  freedom <- nlevels(rows$cell) - qr(model.matrix(reformulate(c("1", smaller)), rows))$rank
  if (freedom == 0) return(NA)
  fits <- lapply(list("cell", smaller), function(own) fit(trait, c(covariates, own), rows))
  if (trait == "level") return(anova(fits[[2]], fits[[1]])[2, "Pr(>F)"])
  pchisq(2 * as.numeric(logLik(fits[[1]]) - logLik(fits[[2]])), freedom, lower.tail = FALSE)
}

block <- function(arguments, order, evaluate) {
  line <- function(model) {
    values <- evaluate(model)
    paste(c(paste(model, collapse = "+"), sprintf("%s=%.9g", names(values), values)), collapse = "\t")
  }
  c(arguments, combn(ids, order, line))
}

follow_up <- function(trait, covariates) {
  function(model) {
    alone <- vapply(model, function(id) cells_against(trait, covariates, id, NULL), 0)
    r2 <- cor(cohort[model], use = "pairwise.complete.obs")^2
    c(
      setNames(alone, paste0("p_snp", seq_along(model))),
      p_interaction = cells_against(trait, covariates, model, model),
      r2 = max(r2[upper.tri(r2)])
    )
  }
}

# The groups are those of cox-ummdr.
groups <- function(covariates) {
  cohort$residual <- residuals(fit("survival", NULL, cohort))
  function(model) {
    rows <- cohort[complete.cases(cohort[model]), ]
    rows$high <- as.numeric(ave(rows$residual, rows[model], FUN = sum) >= -1e-9)
    full <- survival::coxph(reformulate(c(covariates, "high"), "survival"), rows, x = TRUE)
    c(
      log_rank = survival::survdiff(survival ~ high, rows)$chisq,
      zph = survival::cox.zph(full)$table["high", "p"],
      setNames(summary(full)$conf.int["high", c(1, 3, 4)], c("hazard_ratio", "ci_low", "ci_high"))
    )
  }
}

adjusted <- c("age", "site")
timed <- "--time months --event died"
options <- c(
  survival = paste(timed, "--fold-name split --method cox-mdr"),
  disease = "--pheno-name disease --fold-name split --method gmdr",
  level = "--pheno-name level --fold-name split --method gmdr"
)
lines <- unlist(lapply(names(options), function(trait) {
  c(
    block(options[[trait]], 2, follow_up(trait, NULL)),
    block(paste(options[[trait]], "--order 3"), 3, follow_up(trait, NULL)),
    block(paste(options[[trait]], "--covar-name age,site"), 2, follow_up(trait, adjusted))
  )
}))
writeLines(lines, "follow_up.tsv")
ids <- ids[1:6]
writeLines(
  c(block(timed, 2, groups(NULL)), block(paste(timed, "--covar-name age,site"), 2, groups(adjusted))),
  "groups.tsv"
)
