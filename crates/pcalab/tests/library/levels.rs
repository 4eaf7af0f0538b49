//! Which cells are the same level of a category.

use pcalab::{Categorical, Mat};

fn cells(texts: &[&str]) -> Vec<Option<String>> {
    texts.iter().map(|text| Some(text.to_string())).collect()
}

#[test]
fn spellings_of_a_number_are_one_level_and_codes_are_not() {
    let column = cells(&["10", "10.0", "1.000e+01", "1e+01", "1E1", "010", "0", "-0.0", "-0"]);
    assert_eq!(Categorical::of("code", &column).unwrap().levels, ["0", "010", "10", "1E1"]);
}

#[test]
fn a_number_takes_the_only_level_with_its_value() {
    let column = Categorical::of("code", &cells(&["007", "01", "1", "2E1"])).unwrap();
    let coded = column.indicators(&cells(&["7", "01", "1.0"])).unwrap();
    assert_eq!(coded, Mat::<f64>::identity(3, 4));
    for unknown in ["001", "20"] {
        assert!(column.indicators(&cells(&[unknown])).is_err());
    }
}
