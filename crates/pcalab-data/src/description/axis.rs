//! Whether a row or a column is an axis, such as wavelengths or years: in order, and unlike the data.

/// How regularly some values run. Each kind is rarer among measurements than the one before.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Order {
    None,
    /// Always up, or always down.
    Monotone,
    /// By steps that change slowly, as those of a spectrometer or of a series of doses do.
    Steady,
    /// By equal steps.
    Even,
}

impl Order {
    pub fn of(values: &[f64]) -> Self {
        let rises = values.is_sorted_by(|a, b| a < b);
        if values.len() < 3 || !(rises || values.is_sorted_by(|a, b| a > b)) {
            return Self::None;
        }
        let mut steps: Vec<f64> = values.array_windows::<2>().map(|[a, b]| (b - a).abs()).collect();
        let changes: Vec<f64> = steps.array_windows::<2>().map(|[a, b]| b / a).collect();
        let factors: Vec<f64> = values.array_windows::<2>().map(|[a, b]| b / a).collect();
        // An axis may skip a stretch, so a few steps may be unlike the rest.
        let mostly_near = |found: &[f64], usual: f64, factor: f64| {
            let is_near = |value: &&f64| (1.0 / factor..=factor).contains(&(**value / usual));
            5 * found.iter().filter(is_near).count() >= 4 * found.len()
        };
        let is_geometric = factors[0] > 1.5 && mostly_near(&factors, factors[0], 1.05);
        steps.sort_by(f64::total_cmp);
        if mostly_near(&steps, steps[steps.len() / 2], 1.05) {
            Self::Even
        } else if is_geometric || mostly_near(&changes, 1.0, 1.5) {
            Self::Steady
        } else {
            Self::Monotone
        }
    }
}

/// How a line of numbers compares with the lines that run beside it.
pub struct Contrast {
    pub order: Order,
    length: usize,
    /// Whether none of the others is as regular.
    is_alone: bool,
    /// The least distance of its values from the middle of the others', in their ranges.
    pub distance: f64,
}

/// So many values come in order by chance once in 20,000 times.
const TELLING_LENGTH: usize = 8;
/// So many also come by steady steps practically never.
const CONVINCING_LENGTH: usize = 10;
/// Fewer lines do not show the range of the data.
const LINES_FOR_A_RANGE: usize = 5;

impl Contrast {
    /// The `others` have NaN for what is no number.
    pub fn of(line: &[f64], others: &[Vec<f64>]) -> Self {
        // An axis may be given again in other units.
        let twins =
            others.iter().take(2).take_while(|other| Order::of(other) > Order::None).count();
        let others =
            if others.len() >= twins + LINES_FOR_A_RANGE { &others[twins..] } else { others };
        let distance_at = |(place, value): (usize, &f64)| {
            let beside = || others.iter().map(|other| other[place]).filter(|x| !x.is_nan());
            if beside().count() < LINES_FOR_A_RANGE {
                return 0.0;
            }
            let (low, high) =
                (beside().fold(f64::MAX, f64::min), beside().fold(f64::MIN, f64::max));
            ((value - low.midpoint(high)).abs() / (high - low)).max(0.0)
        };
        let order = Order::of(line);
        let is_as_regular = |other: &Vec<f64>| {
            let numbers: Vec<f64> = other.iter().copied().filter(|x| !x.is_nan()).collect();
            2 * numbers.len() > line.len() && Order::of(&numbers) >= order
        };
        Self {
            order,
            length: line.len(),
            is_alone: others.len() >= 2 && !others.iter().any(is_as_regular),
            distance: line.iter().enumerate().map(distance_at).reduce(f64::min).unwrap_or(0.0),
        }
    }

    /// Whether each of its values lies far outside the others'.
    pub fn is_far(&self) -> bool {
        self.distance > 3.0
    }

    /// Whether it is more regular than chance would make a line of the data.
    pub fn stands_out(&self) -> bool {
        self.order > Order::None && self.is_alone && self.length >= TELLING_LENGTH
    }

    pub fn is_surely_an_axis(&self) -> bool {
        let is_long = self.length >= CONVINCING_LENGTH;
        self.order >= Order::Steady
            && self.is_alone
            && (is_long || (self.is_far() && 2 * self.length >= CONVINCING_LENGTH))
    }
}

/// Whether the `values` count up in ones, from 0 or 1.
pub fn counts(values: impl Iterator<Item = f64> + Clone) -> bool {
    let counts_from =
        |first: u32| values.clone().zip(first..).all(|(value, count)| value == f64::from(count));
    counts_from(0) || counts_from(1)
}
