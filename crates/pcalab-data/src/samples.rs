//! Real data sets that come with pcalab. `samples/README.md` has their sources and licences.

use crate::error::Result;
use crate::options::ReadOptions;
use crate::table::Table;

/// A bundled data set.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The name used to choose it.
    pub name: &'static str,
    /// What it is, whose it is, and its licence.
    pub credit: &'static str,
    csv: &'static [u8],
}

/// Every bundled data set.
pub const SAMPLES: [Sample; 4] = [
    Sample {
        name: "digits",
        credit: "8 × 8 images of handwritten digits; E. Alpaydin and C. Kaynak, CC BY 4.0",
        csv: include_bytes!("../samples/digits.csv"),
    },
    Sample {
        name: "iris",
        credit: "measurements of iris flowers; R. A. Fisher, CC BY 4.0",
        csv: include_bytes!("../samples/iris.csv"),
    },
    Sample {
        name: "penguins",
        credit: "measurements of Antarctic penguins; K. Gorman and Palmer Station LTER, CC0",
        csv: include_bytes!("../samples/penguins.csv"),
    },
    Sample {
        name: "wine",
        credit: "chemical analyses of Italian wines; M. Forina and others, CC BY 4.0",
        csv: include_bytes!("../samples/wine.csv"),
    },
];

impl Sample {
    /// The data set called `name`.
    pub fn by_name(name: &str) -> Result<Self> {
        let known = || format!("one of {}", SAMPLES.map(|sample| sample.name).join(", "));
        let found = SAMPLES.into_iter().find(|sample| sample.name == name);
        Ok(found
            .ok_or_else(|| pcalab::Error::invalid("the sample", format!("`{name}`"), known()))?)
    }

    /// Its table.
    pub fn read(&self, options: &ReadOptions) -> Result<Table> {
        Table::parse(self.name, self.csv, options)
    }
}
