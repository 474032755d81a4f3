# Makes designs.tsv, a cohort with entries, small strata, an offset and an
# exposure, and R's values for it. Run it in this folder, after expected.R.

library(survival)
cohort <- read.delim("cohort.tsv")
ids <- paste0("snp", 1:6)
set.seed(21)
n <- nrow(cohort)
# Whole entries tie with other samples' times. Some centres have two samples.
cohort$entry <- floor(cohort$months * runif(n, 0, 0.9))
cohort$centre <- sample(c(rep(1:3, 2), sample(4:6, n - 6, replace = TRUE)))
cohort$known <- round(rnorm(n, 0, 0.5), 3)
cohort$drug <- sample(c("placebo", "low", "high"), n, replace = TRUE)
write.table(cohort, "designs.tsv", sep = "\t", quote = FALSE, row.names = FALSE)

designs <- list(
  list(
    options = "--time months --event died --entry entry",
    trait = "Surv(entry, months, died)", terms = NULL
  ),
  list(
    options = "--time months --event died --baseline-strata centre",
    trait = "Surv(months, died)", terms = "strata(centre)"
  ),
  list(
    options = paste(
      "--time months --event died --entry entry --baseline-strata centre",
      "--offset known"
    ),
    trait = "Surv(entry, months, died)",
    terms = c("strata(centre)", "offset(known)")
  ),
  list(options = "--pheno-name disease --offset known", trait = "disease", terms = "offset(known)"),
  list(options = "--pheno-name level --offset known", trait = "level", terms = "offset(known)")
)

fit <- function(design, terms, rows) {
  formula <- reformulate(c("1", design$terms, terms), design$trait)
  suppressWarnings(switch(design$trait,
    disease = glm(formula, binomial, rows, epsilon = 1e-13, maxit = 200),
    level = lm(formula, rows),
    coxph(formula, rows, eps = 1e-12, toler.chol = 1e-13, iter.max = 200, x = TRUE)
  ))
}

block <- function(arguments, models, evaluate) {
  line <- function(model) {
    values <- evaluate(model, cohort[complete.cases(cohort[model]), ])
    paste(c(paste(model, collapse = "+"), sprintf("%s=%.9g", names(values), values)), collapse = "\t")
  }
  c(arguments, vapply(models, line, ""))
}

interaction_test <- function(design) {
  function(model, rows) {
    rows$cell <- interaction(rows[model], drop = TRUE)
    rows[model] <- lapply(rows[model], factor)
    freedom <- nlevels(rows$cell) - qr(model.matrix(reformulate(model), rows))$rank
    fits <- lapply(list("cell", model), function(own) fit(design, c("age", own), rows))
    if (design$trait == "level") return(c(p_interaction = anova(fits[[2]], fits[[1]])[2, "Pr(>F)"]))
    ratio <- 2 * as.numeric(logLik(fits[[1]]) - logLik(fits[[2]]))
    c(p_interaction = pchisq(ratio, freedom, lower.tail = FALSE))
  }
}

# survdiff takes no entries, so this adds up the tables of every risk set.
log_rank <- function(design, rows) {
  if (!grepl("entry", design$trait)) rows$entry <- -1
  if (is.null(design$terms)) rows$centre <- 1
  times <- unique(rows[rows$died == 1, c("months", "centre")])
  parts <- mapply(function(time, centre) {
    set <- rows[rows$centre == centre & rows$entry < time & rows$months >= time, ]
    died <- set$died == 1 & set$months == time
    share <- mean(set$high)
    spread <- share * (1 - share) * sum(!died) / max(1, nrow(set) - 1)
    c(sum(set$high[died] - share), sum(died) * spread)
  }, times$months, times$centre)
  sum(parts[1, ])^2 / sum(parts[2, ])
}

# The groups are those of cox-ummdr.
groups <- function(design) {
  residual <- residuals(fit(design, NULL, cohort))
  function(model, rows) {
    rows$high <- as.numeric(ave(residual[rownames(rows)], rows[model], FUN = sum) >= -1e-9)
    full <- fit(design, c("age", "high"), rows)
    c(
      log_rank = log_rank(design, rows),
      zph = cox.zph(full)$table["high", "p"],
      setNames(summary(full)$conf.int["high", c(1, 3, 4)], c("hazard_ratio", "ci_low", "ci_high"))
    )
  }
}

pairs <- combn(ids, 2, simplify = FALSE)
exposed <- lapply(ids, c, "drug")
of_tests <- lapply(designs, function(design) {
  options <- paste(design$options, "--covar-name age --exclude rare.txt")
  c(
    block(options, pairs, interaction_test(design)),
    block(paste(options, "--env drug --order 1"), exposed, interaction_test(design))
  )
})
writeLines(unlist(of_tests), "design_tests.tsv")
of_groups <- lapply(designs[1:3], function(design) {
  block(paste(design$options, "--covar-name age"), pairs, groups(design))
})
writeLines(unlist(of_groups), "design_groups.tsv")
