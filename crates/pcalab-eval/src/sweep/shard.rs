//! One of several shares of a sweep, which can run apart.

use std::fmt;
use std::str::FromStr;

use pcalab::Error;
use serde::{Deserialize, Serialize};

/// A share of a sweep's problems, written as "2/4". The shards take the problems in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Which it is, from 1.
    pub fn number(self) -> usize {
        self.number
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.count
    }

    /// Its share of the `problems`.
    pub(super) fn share<T>(self, problems: Vec<T>) -> impl Iterator<Item = T> {
        problems.into_iter().skip(self.number - 1).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let whole = |text: &str| text.trim().parse().ok();
        match text.split_once('/').and_then(|(number, count)| whole(number).zip(whole(count))) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => {
                let allowed = "its number from 1 and then how many there are, such as 2/4";
                Err(Error::invalid("the shard", text, allowed))
            }
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
