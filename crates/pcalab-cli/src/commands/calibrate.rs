//! `pcalab calibrate`.

use pcalab::{Rates, Work, text};
use pcalab_eval::Calibration;
use pcalab_report::Align::{Left, Right};
use pcalab_report::TextTable;

use crate::failure::Result;
use crate::options::Threads;
use crate::output::{DONE, Printing, print, print_json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(Arguments { threads, printing }: &Arguments) -> Result {
    let path = Calibration::path().ok_or("there is no cache folder; name one in PCALAB_CACHE")?;
    threads.start()?;
    let progress = printing.progress("measuring; run nothing else meanwhile");
    let calibration = Calibration::measure()?;
    drop(progress);
    calibration.save(&path)?;
    printing.note(format!("wrote {}; delete it to go back to the built-in rates", path.display()));
    if printing.json {
        print_json(&calibration)?;
        return Ok(DONE);
    }
    let mut here = calibration.rates;
    let mut usual = Rates::default();
    let rate = |kind: Work| {
        let (name, unit) = match kind {
            Work::Arithmetic => ("matrix products", "GFLOP/s"),
            Work::Memory => ("reading memory", "GB/s"),
            Work::Gather => ("sparse products", "G entries/s"),
            Work::Factor => ("factorisations", "G operations/s"),
            Work::Scalar => ("plain code", "G steps/s"),
        };
        let [here, usual] =
            [*here.of(kind), *usual.of(kind)].map(|rate| text::significant(rate / 1e9, 3));
        vec![name.into(), here, usual, format!("{unit} on one thread")]
    };
    let mut rows: Vec<Vec<String>> = Work::ALL.map(rate).into();
    let scalings = [
        ("products", here.arithmetic_scaling, usual.arithmetic_scaling),
        ("memory", here.memory_scaling, usual.memory_scaling),
    ];
    rows.extend(scalings.map(|(name, here, usual)| {
        let gain = |scaling: f64| format!("{:.2}", scaling.exp2());
        vec![
            format!("threads, for {name}"),
            gain(here),
            gain(usual),
            "times as fast for twice as many".into(),
        ]
    }));
    print(&TextTable {
        columns: vec![("work", Left), ("measured", Right), ("built in", Right), ("", Left)],
        rows,
    })?;
    Ok(DONE)
}
