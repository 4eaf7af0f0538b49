//! Where values lie along an axis, and its ticks.
//!
//! Plotters' own scales have no place for a zero among logarithms, and an exact answer has an error
//! of zero. They also put no tick between 0.0021 and 0.0046, and label 10⁻⁴ as 9.999…e-5.

use serde::Deserialize;

/// How numbers are laid along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// By equal steps.
    Linear,
    /// By equal factors.
    Log,
}

/// An axis.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// What it shows, with the unit.
    pub label: String,
    /// Whether it is logarithmic. A zero then gets a tick of its own, below all else.
    pub is_log: bool,
    /// If there are any, its values are indices into these. One with no name has no tick.
    pub categories: Vec<String>,
    /// Values that it reaches even if no point does.
    pub covers: Vec<f64>,
}

impl Axis {
    /// An axis of numbers.
    pub fn new(label: &str, scale: Scale) -> Self {
        Self { label: label.into(), is_log: scale == Scale::Log, ..Self::default() }
    }
}

/// An axis fitted to its values. Positions on a logarithmic one are powers of ten.
#[derive(Clone, Debug)]
pub(super) struct Ruler {
    is_log: bool,
    zero: f64,
    ends: (f64, f64),
    ticks: Vec<(f64, String)>,
}

impl Ruler {
    /// With room for about `most` ticks.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, most: f64) -> Self {
        if let count @ 1.. = axis.categories.len() {
            let ticks = (0..count).map(|index| (index as f64, axis.categories[index].clone()));
            let ticks = ticks.filter(|tick| !tick.1.is_empty()).collect();
            return Self { is_log: false, zero: 0.0, ends: (-0.5, count as f64 - 0.5), ticks };
        }
        let values = values.chain(axis.covers.iter().copied());
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let has_zero = axis.is_log && values.iter().any(|&value| value <= 0.0);
        values.retain(|&value| !axis.is_log || value > 0.0);
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let places = || values.iter().map(|&value| if axis.is_log { value.log10() } else { value });
        let (low, high) =
            places().reduce(f64::min).zip(places().reduce(f64::max)).unwrap_or_default();
        let slack = if high - low > 1e-9 * high.abs() {
            0.05 * (high - low)
        } else {
            1.0f64.max(0.1 * high.abs())
        };
        let ends = (low - slack, high + slack);
        let mut ticks =
            if axis.is_log { log_ticks(ends, most) } else { linear_ticks(ends, most, is_whole) };
        let zero = ends.0 - (ends.1 - ends.0) / most;
        if has_zero {
            ticks.insert(0, (zero, "0".into()));
        }
        Self {
            is_log: axis.is_log,
            zero,
            ends: (if has_zero { zero - slack } else { ends.0 }, ends.1),
            ticks,
        }
    }

    /// How far along it `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        self.along(match self.is_log {
            true if value > 0.0 => value.log10(),
            true if value.is_finite() => self.zero,
            _ => value,
        })
    }

    /// How far along each tick lies, and its text.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, &str)> {
        self.ticks.iter().map(|(place, text)| (self.along(*place), text.as_str()))
    }

    fn along(&self, place: f64) -> f64 {
        ((place - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0)
    }
}

/// The multiples of 1, 2 or 5 times a power of ten that lie between `ends`, no more than about `most`.
fn round_numbers((low, high): (f64, f64), most: f64, is_whole: bool) -> (Vec<f64>, f64) {
    let least = ((high - low) / most).max(if is_whole { 1.0 } else { 0.0 });
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power);
    let numbers = (0..=most as u8).map(|index| ((low / step).ceil() + f64::from(index)) * step);
    (numbers.filter(|&number| number <= high).collect(), step)
}

fn linear_ticks(ends: (f64, f64), most: f64, is_whole: bool) -> Vec<(f64, String)> {
    let (numbers, step) = round_numbers(ends, most, is_whole);
    let decimals = -step.log10().floor();
    let size = ends.0.abs().max(ends.1.abs());
    let text = |number: f64| {
        if (1e-4..1e6).contains(&size) || number == 0.0 {
            format!("{:.*}", if number == 0.0 { 0 } else { decimals as usize }, number + 0.0)
        } else {
            format!("{number:.*e}", (decimals + size.log10().floor()) as usize)
        }
    };
    numbers.into_iter().map(|number| (number, text(number).replace('-', "−"))).collect()
}

fn log_ticks((low, high): (f64, f64), most: f64) -> Vec<(f64, String)> {
    if high - low < 0.8 {
        let ticks = linear_ticks((10f64.powf(low), 10f64.powf(high)), most, false);
        return ticks.into_iter().map(|(number, text)| (number.log10(), text)).collect();
    }
    let ticks: Vec<(u8, i32)> = if high - low < most / 3.0 + 0.3 {
        (low as i32 - 1..=high as i32)
            .flat_map(|power| [1, 2, 5].map(|digit| (digit, power)))
            .collect()
    } else {
        round_numbers((low, high), most + 1.0, true)
            .0
            .into_iter()
            .map(|power| (1, power as i32))
            .collect()
    };
    let text = |(digit, power): (u8, i32)| match (low > -4.0 && high < 5.5, digit, power) {
        (true, ..) | (_, _, 0) => {
            format!("{:.*}", (-power).max(0) as usize, f64::from(digit) * 10f64.powi(power))
        }
        (_, 1, _) => format!("10{}", superscript(power)),
        _ => format!("{digit}·10{}", superscript(power)),
    };
    let placed =
        ticks.into_iter().map(|tick| (f64::from(tick.0).log10() + f64::from(tick.1), text(tick)));
    placed.filter(|(place, _)| (low..=high).contains(place)).collect()
}

fn superscript(power: i32) -> String {
    let raise = |c: char| {
        c.to_digit(10).map_or('⁻', |digit| {
            ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize]
        })
    };
    power.to_string().chars().map(raise).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(scale: Scale, values: &[f64]) -> String {
        let ruler = Ruler::new(&Axis::new("", scale), values.iter().copied(), 6.0);
        ruler.ticks().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_a_zero_has_its_own() {
        assert_eq!(ticks(Scale::Log, &[1e-16, 0.0, 1.0]), "0 10⁻¹⁵ 10⁻¹⁰ 10⁻⁵ 1");
        assert_eq!(ticks(Scale::Log, &[0.02, 0.6]), "0.02 0.05 0.1 0.2 0.5");
        assert_eq!(ticks(Scale::Linear, &[1.0, 3.0]), "1 2 3");
        assert_eq!(ticks(Scale::Linear, &[-0.3, 0.5]), "−0.2 0 0.2 0.4");
        assert_eq!(ticks(Scale::Linear, &[]), "−1 0 1");
    }
}
