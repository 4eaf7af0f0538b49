//! Numbers and lists within a sentence, written alike in every message, verdict and report.

/// `value` to about `digits` significant digits, with an exponent only if it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e9).contains(&value.abs()) {
        // Rounding can add a digit in front, as in 0.996 to 1.0.
        let size = value.abs() / (1.0 - 0.5 * 0.1f64.powi(digits as i32));
        let decimals = digits as f64 - 1.0 - size.log10().floor();
        format!("{value:.*}", decimals as usize)
    } else {
        format!("{value:.*e}", digits - 1)
    }
}

/// An error, to two digits.
pub fn error(value: f64) -> String {
    if value == 0.0 || (0.1..10.0).contains(&value) {
        significant(value, 2)
    } else {
        format!("{value:.1e}")
    }
}

/// A duration, in the unit that suits it.
pub fn seconds(seconds: f64) -> String {
    // Each unit's name, its length in seconds, and the shortest duration that is written in it.
    const UNITS: [(&str, f64, f64); 6] = [
        ("years", 31_557_600.0, 31_557_600.0),
        ("days", 86_400.0, 86_400.0),
        ("h", 3600.0, 3600.0),
        ("min", 60.0, 120.0),
        ("s", 1.0, 1.0),
        ("ms", 1e-3, 1e-3),
    ];
    for (unit, length, shortest) in UNITS {
        if seconds >= shortest {
            return format!("{} {unit}", significant(seconds / length, 3));
        }
    }
    format!("{} µs", significant(seconds / 1e-6, 3))
}

/// An amount of memory, in decimal units.
pub fn bytes(bytes: u64) -> String {
    let size = bytesize::ByteSize(bytes).display().si();
    if bytes == u64::MAX { format!("over {size}") } else { size.to_string() }
}

/// A share, as a percentage.
pub fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 2))
}

/// An angle.
pub fn degrees(degrees: f64) -> String {
    format!("{}°", significant(degrees, 2))
}

/// "1 trial" or "2 trials".
pub fn count(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [most @ .., _, last] => format!("{} and {last}", items[..=most.len()].join(", ")),
        _ => items.concat(),
    }
}

/// A [`list`] of the first `most` of `items`, and how many more there are.
pub fn some_of(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let mut shown: Vec<String> = items.take(most).collect();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    list(&shown)
}

/// "PC1 to PC3 and PC7", for ascending `indices` that count from 0.
pub fn components(indices: &[usize]) -> String {
    const MOST_RUNS: usize = 4;
    let runs: Vec<&[usize]> = indices.chunk_by(|a, b| a + 1 == *b).collect();
    let name = |run: &&[usize]| match run {
        [first, _, .., last] => vec![format!("PC{} to PC{}", first + 1, last + 1)],
        _ => run.iter().map(|index| format!("PC{}", index + 1)).collect(),
    };
    let mut items: Vec<String> = runs.iter().flat_map(name).collect();
    if runs.len() > MOST_RUNS {
        let last = indices[indices.len() - 1];
        items = name(&runs[0]);
        items.push(format!("{} more up to PC{}", indices.len() - runs[0].len(), last + 1));
    }
    list(&items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_naturally() {
        assert_eq!(components(&[0, 1, 2, 6]), "PC1 to PC3 and PC7");
        assert_eq!(components(&[0, 1, 4]), "PC1, PC2 and PC5");
        assert_eq!(components(&[0, 2, 4, 6, 8]), "PC1 and 4 more up to PC9");
        assert_eq!(
            [2e-5, 0.25, 90.0, 180.0].map(seconds),
            ["20.0 µs", "250 ms", "90.0 s", "3.00 min"]
        );
        assert_eq!([0.994, 0.996].map(|value| significant(value, 2)), ["0.99", "1.0"]);
        assert_eq!([27.2, 0.031, 2e-9].map(degrees), ["27°", "0.031°", "2.0e-9°"]);
    }
}
