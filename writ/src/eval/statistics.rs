//! Seeded bootstrap intervals, and the paired permutation test.

use fastrand::Rng;
use serde::Serialize;

const RESAMPLES: usize = 2000;
const PERMUTATIONS: usize = 10_000;
/// The sum of the normal quantiles for a two-sided 5% level and for 80% power.
const LEVEL_AND_POWER: f64 = 1.96 + 0.84;

/// A mean, and the 95% percentile bootstrap interval around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The mean.
    pub mean: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// Bootstraps the mean of the values. With no values, the mean and both ends are zero.
    pub fn of(values: &[f64], seed: u64) -> Self {
        if values.is_empty() {
            return Self::default();
        }
        let (mut rng, count) = (Rng::with_seed(seed), values.len());
        let resample = |_| {
            (0..count).map(|_| values[rng.u32(..count as u32) as usize]).sum::<f64>() / count as f64
        };
        let mut means: Vec<_> = (0..RESAMPLES).map(resample).collect();
        means.sort_unstable_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        Self {
            mean: values.iter().sum::<f64>() / count as f64,
            low: means[tail - 1],
            high: means[RESAMPLES - tail],
        }
    }
}

/// How a second system differs from a first, on the same queries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean of the second system's value minus the first's, with its interval.
    #[serde(flatten)]
    pub interval: Interval,
    /// The chance of a difference this large, either way, if the systems were alike.
    pub p_value: f64,
    /// The standard deviation of the queries' differences.
    pub deviation: f64,
}

impl Difference {
    /// Tests the difference between two systems, given their values in the same order of queries.
    pub fn between(first: &[f64], second: &[f64], seed: u64) -> Self {
        let mut differences: Vec<_> =
            first.iter().zip(second).map(|(first, second)| second - first).collect();
        let interval = Interval::of(&differences, seed);
        let squares: f64 =
            differences.iter().map(|difference| (difference - interval.mean).powi(2)).sum();
        let deviation = (squares / (differences.len().max(2) - 1) as f64).sqrt();
        differences.retain(|difference| *difference != 0.0);
        let (mut rng, observed) = (Rng::with_seed(seed), differences.iter().sum::<f64>().abs());
        let is_as_large = |_: &usize| {
            differences.iter().map(|x| if rng.bool() { *x } else { -x }).sum::<f64>().abs()
                >= observed - 1e-12
        };
        let p_value =
            (1 + (0..PERMUTATIONS).filter(is_as_large).count()) as f64 / (1 + PERMUTATIONS) as f64;
        Self { interval, p_value, deviation }
    }

    /// Whether the difference is significant at the 5% level.
    pub fn is_significant(&self) -> bool {
        self.p_value < 0.05
    }

    /// About how many queries it takes to detect a true difference of this size with 80% power.
    pub fn queries_needed(&self, difference: f64) -> usize {
        // With fewer than six queries, a permutation test cannot give a p-value below 0.05.
        ((LEVEL_AND_POWER * self.deviation / difference).powi(2).ceil() as usize).max(6)
    }
}

/// The value below which this share of the values lies, or zero if there are none.
pub(super) fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    let position = (values.len().saturating_sub(1) as f64 * share).round() as usize;
    values.get(position).copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reciprocal ranks as a fair retriever gives them, and their true mean.
    fn sample(rng: &mut Rng, count: usize) -> (Vec<f64>, f64) {
        let outcomes = [1.0, 1.0, 1.0, 1.0, 0.5, 0.25, 0.2, 0.0, 0.0, 0.0];
        (
            (0..count).map(|_| outcomes[rng.usize(..10)]).collect(),
            outcomes.iter().sum::<f64>() / 10.0,
        )
    }

    #[test]
    fn the_interval_covers_the_truth_about_95_times_in_100() {
        let mut rng = Rng::with_seed(1);
        let covers = |seed: &u64| {
            let (values, truth) = sample(&mut rng, 100);
            let interval = Interval::of(&values, *seed);
            (interval.low..=interval.high).contains(&truth)
        };
        let covered = (0..1000).filter(covers).count();
        println!("covered {covered} of 1000");
        assert!((930..=970).contains(&covered), "{covered}");
    }

    #[test]
    fn the_permutation_test_holds_its_level_and_finds_a_real_difference() {
        let mut rng = Rng::with_seed(2);
        let mut alike =
            |seed| Difference::between(&sample(&mut rng, 40).0, &sample(&mut rng, 40).0, seed);
        let false_alarms = (0..300).filter(|seed| alike(*seed).is_significant()).count();
        assert!((5..=27).contains(&false_alarms), "{false_alarms}");
        assert!(Difference::between(&[0.0; 10], &[0.5; 10], 0).is_significant());
        assert!(!Difference::between(&[0.0; 4], &[1.0; 4], 0).is_significant());
    }
}
