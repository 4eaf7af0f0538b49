//! How often the diagnoses fire. The report does the same from other seeds.

use pcalab_experiments::hard_data::{Draws, KINDS};

#[test]
fn each_fires_on_95_in_100_of_its_planted_cases() {
    for kind in KINDS {
        let mut draws = Draws::new(1);
        let found =
            (0..100).filter(|_| draws.diagnoses(Some(kind)).unwrap().contains(&kind)).count();
        assert!(found >= 95, "{kind}: {found}");
    }
}

#[test]
fn at_most_5_in_1000_sound_draws_get_any() {
    let mut draws = Draws::new(2);
    let alarms: Vec<_> = (0..1000)
        .map(|_| draws.diagnoses(None).unwrap())
        .filter(|found| !found.is_empty())
        .collect();
    assert!(alarms.len() <= 5, "{alarms:?}");
}
