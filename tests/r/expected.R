# Makes the fixture cohort.tsv, and expected.tsv: what R's own functions give
# for each model of it under each analysis. Run it in this folder.

set.seed(20)
n <- 150
ids <- paste0("snp", 1:8)
calls <- sapply(
  c(0.5, 0.4, 0.3, 0.45, 0.2, 0.35, 0.5, 0.25),
  function(frequency) rbinom(n, 2, frequency)
)
colnames(calls) <- ids
cohort <- data.frame(
  age = round(rnorm(n, 60, 9), 1),
  site = sample(c("north", "south", "west"), n, replace = TRUE),
  split = sample(rep(1:3, length.out = n))
)
risk <- 0.05 * (cohort$age - 60) + 0.4 * (cohort$site == "west") +
  0.9 * ((calls[, 1] + calls[, 2]) %% 2) + 0.5 * calls[, 4] + 0.4 * calls[, 6]
risk <- risk - mean(risk)
cohort$disease <- rbinom(n, 1, plogis(risk - 0.4))
cohort$level <- round(risk + rnorm(n), 3)
# Whole months tie the times, but the first few stay apart.
event_time <- 12 * rexp(n, exp(risk))
censoring <- runif(n, 0, 40)
cohort$months <- pmin(event_time, censoring)
cohort$months <- ifelse(
  cohort$months < 2, ceiling(100 * cohort$months) / 100, ceiling(cohort$months)
)
cohort$died <- as.integer(event_time < censoring)
# snp7 and snp8 mark people with no event and no disease: a separated group.
spared <- which(cohort$died == 0 & cohort$disease == 0)
calls[, 7:8] <- 0
calls[spared[c(TRUE, FALSE)], 7] <- 1
calls[spared[1:9], 8] <- 1
calls[, 1:6][runif(6 * n) < 0.03] <- NA
write.table(
  cbind(FID = sprintf("F%04d", 1:n), IID = sprintf("P%04d", 1:n), cohort, calls),
  "cohort.tsv", sep = "\t", quote = FALSE, row.names = FALSE
)

outcomes <- list(
  survival = survival::Surv(cohort$months, cohort$died),
  disease = cohort$disease,
  level = cohort$level
)
covariates <- model.matrix(~ age + site, cohort)[, -1]
nothing <- covariates[, 0]

fit <- function(y, x, aft = FALSE) {
  formula <- if (ncol(x) > 0) y ~ x else y ~ 1
  suppressWarnings(if (aft) {
    survival::survreg(formula, dist = "lognormal", rel.tolerance = 1e-13, maxiter = 100)
  } else if (survival::is.Surv(y)) {
    survival::coxph(formula, eps = 1e-12, toler.chol = 1e-15, iter.max = 100)
  } else if (is.integer(y)) {
    glm(formula, binomial, epsilon = 1e-13, maxit = 100)
  } else {
    lm(formula)
  })
}

# The last term's estimate, standard error and p-value.
last_term <- function(model, terms) {
  table <- summary(model)$coefficients
  if (inherits(model, "survreg")) {
    summary(model)$table[terms + 1, c(1, 2, 4)]
  } else {
    table[nrow(table), if (inherits(model, "coxph")) c(1, 3, 5) else c(1, 2, 4)]
  }
}

km_median <- function(rows) {
  curve <- survival::survfit(outcomes$survival[rows] ~ 1)
  min(curve$time[curve$surv <= 0.5 + 1e-9], Inf)
}

# A rule takes a cell's training samples, all training samples, and those of
# them with calls.
sum_rule <- function(residual) function(cell, train, called) sum(residual[cell]) >= -1e-9
mean_rule <- function(y) function(cell, train, called) mean(y[cell]) >= mean(y[train]) - 1e-12
median_rule <- function(cell, train, called) km_median(cell) < km_median(train)
ratio_rule <- function(cell, train, called) {
  mean(cohort$disease[cell]) >= mean(cohort$disease[called]) - 1e-12
}
hazard_rule <- function(cell, train, called) {
  curve <- survival::survfit(outcomes$survival[train] ~ 1)
  sum(cohort$died[cell] - curve$cumhaz[match(cohort$months[cell], curve$time)]) >= -1e-9
}

# Each sample's risk group, or NA where it lacks a call.
risk_groups <- function(model, rule, train = seq_len(n)) {
  cell <- interaction(as.data.frame(calls[, model]))
  called <- train[!is.na(cell[train])]
  high <- vapply(
    split(train, cell[train]),
    function(rows) length(rows) > 0 && rule(rows, train, called), TRUE
  )
  unname(high[as.integer(cell)])
}

unified <- function(y, x, rule, main = FALSE, aft = FALSE) {
  function(model) {
    high <- risk_groups(model, rule)
    rows <- !is.na(high)
    others <- cbind(x, if (main) calls[, model])[rows, , drop = FALSE]
    terms <- cbind(others, high = as.numeric(high[rows]))
    if (qr(cbind(1, terms))$rank == qr(cbind(1, terms)[, -(ncol(terms) + 1)])$rank) return(NULL)
    full <- fit(y[rows], terms, aft)
    lr <- 2 * as.numeric(logLik(full) - logLik(fit(y[rows], others, aft)))
    estimate <- unname(last_term(full, ncol(terms)))
    if (is.na(estimate[1]) || estimate[2] == 0 || estimate[2] > 50) estimate[] <- NA
    wald <- (estimate[1] / estimate[2])^2
    c(
      n_high = sum(high[rows]), statistic = if (is.na(wald)) lr else wald,
      effect = estimate[1], se = estimate[2], lr = lr
    )
  }
}

accuracy <- function(weight) {
  function(high, rows) {
    hit <- function(class, side) sum(weight[rows][class & side]) / sum(weight[rows][class])
    (hit(weight[rows] > 0, high[rows]) + hit(weight[rows] < 0, !high[rows])) / 2
  }
}
log_rank <- function(high, rows) {
  if (length(unique(high[rows])) < 2) return(0)
  survival::survdiff(outcomes$survival[rows] ~ high[rows])$chisq
}
pooled_t <- function(high, rows) {
  if (length(unique(high[rows])) < 2) return(0)
  level <- cohort$level[rows]
  unname(t.test(level[high[rows]], level[!high[rows]], var.equal = TRUE)$statistic)
}

validated <- function(rule, score, name = "score") {
  on <- function(model, train, rows) {
    high <- risk_groups(model, rule, which(train))
    score(high, which(rows & !is.na(high)))
  }
  pairs <- combn(ids, 2, simplify = FALSE)
  best <- sapply(1:3, function(fold) {
    max(sapply(pairs, on, cohort$split != fold, cohort$split != fold))
  })
  function(model) {
    won <- Filter(function(fold) {
      on(model, cohort$split != fold, cohort$split != fold) > best[fold] - 1e-9
    }, 1:3)
    tests <- vapply(won, function(fold) on(model, cohort$split != fold, cohort$split == fold), 0)
    values <- c(on(model, rep(TRUE, n), TRUE), median(tests), length(won))
    setNames(values, c(name, paste0(name, "_test"), "cvc"))
  }
}

# The variants with an effect of their own, and the covariates with their
# first two principal components.
marginal <- function(y) {
  p <- vapply(ids, function(id) {
    rows <- !is.na(calls[, id])
    terms <- cbind(covariates, calls[, id])[rows, ]
    full <- fit(y[rows], terms)
    estimate <- last_term(full, ncol(terms))
    if (!is.na(estimate[1]) && estimate[2] < 50) return(estimate[3])
    lr <- 2 * as.numeric(logLik(full) - logLik(fit(y[rows], covariates[rows, ])))
    pchisq(lr, 1, lower.tail = FALSE)
  }, 0)
  filled <- apply(calls[, p <= 0.1], 2, function(x) replace(x, is.na(x), mean(x, na.rm = TRUE)))
  stopifnot(ncol(filled) > 2)
  list(left = ids[p > 0.1], covariates = cbind(covariates, prcomp(filled)$x[, 1:2]))
}

rows_of <- function(arguments, evaluate, variants = ids, order = 2) {
  rows <- lapply(combn(variants, order, simplify = FALSE), function(model) {
    values <- evaluate(model)
    if (is.null(values)) return(NULL)
    paste(c(paste(model, collapse = "+"), sprintf("%s=%.9g", names(values), values)), collapse = "\t")
  })
  c(arguments, unlist(rows))
}

timed <- "--time months --event died"
adjusted <- "--covar-name age,site"
folded <- "--fold-name split --method"
y <- outcomes$survival
plain_rule <- sum_rule(residuals(fit(y, nothing)))
martingale <- residuals(fit(y, covariates))
log_normal <- fit(y, covariates, aft = TRUE)
early <- (log_normal$linear.predictors - log(cohort$months)) / log_normal$scale
early <- early - mean(early)
components <- marginal(y)
lines <- c(
  rows_of(timed, unified(y, nothing, plain_rule)),
  rows_of(paste(timed, adjusted), unified(y, covariates, plain_rule)),
  rows_of(paste(timed, adjusted, "--order 1"), unified(y, covariates, plain_rule), order = 1),
  rows_of(paste(timed, adjusted, "--order 3"), unified(y, covariates, plain_rule), order = 3),
  rows_of(paste(timed, adjusted, "--adjust-main"), unified(y, covariates, plain_rule, main = TRUE)),
  rows_of(paste(timed, adjusted, "--regression aft"), unified(y, covariates, plain_rule, aft = TRUE)),
  rows_of(paste(timed, adjusted, "--method cox2-ummdr"), unified(y, nothing, sum_rule(martingale))),
  rows_of(paste(timed, adjusted, "--method km-ummdr"), unified(y, covariates, median_rule)),
  rows_of(
    paste(timed, adjusted, "--marginal-pcs 2 --marginal-p 0.1"),
    unified(y, components$covariates, plain_rule), components$left
  ),
  rows_of(
    paste(timed, adjusted, folded, "cox-mdr"),
    validated(sum_rule(martingale), accuracy(ifelse(martingale > 1e-9, 1, -1)))
  ),
  rows_of(paste(timed, adjusted, folded, "aft-mdr"), validated(sum_rule(early), accuracy(sign(early)))),
  rows_of(paste(timed, folded, "surv-mdr"), validated(hazard_rule, log_rank)),
  rows_of(paste(timed, folded, "km-mdr"), validated(median_rule, log_rank)),
  rows_of(
    paste("--pheno-name disease", folded, "mdr"),
    validated(ratio_rule, accuracy(2 * cohort$disease - 1), "ccr")
  ),
  rows_of(paste("--pheno-name level", folded, "qmdr"), validated(mean_rule(cohort$level), pooled_t))
)
for (name in c("disease", "level")) {
  y <- outcomes[[name]]
  named <- paste("--pheno-name", name, adjusted)
  residual <- residuals(fit(y, covariates), "response")
  components <- marginal(y)
  lines <- c(
    lines,
    rows_of(named, unified(y, covariates, mean_rule(y))),
    rows_of(paste(named, "--adjust-main"), unified(y, covariates, mean_rule(y), main = TRUE)),
    rows_of(
      paste(named, "--marginal-pcs 2 --marginal-p 0.1"),
      unified(y, components$covariates, mean_rule(y)), components$left
    ),
    rows_of(paste(named, folded, "gmdr"), validated(sum_rule(residual), accuracy(residual)))
  )
}
writeLines(lines, "expected.tsv")
