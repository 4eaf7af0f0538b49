//! What a user stated of a file's layout, in the form that a model keeps.

use std::collections::BTreeMap;

use crate::error::Step;
use crate::input_options::InputOption;
use crate::message::{ReadMessage, quoted};
use crate::options::{Decimal, ReadOptions};

/// The names of some options, each with its value or its list of values.
pub type Statements = BTreeMap<String, Vec<String>>;

impl ReadOptions {
    /// Those that describe the file, if they are set. The others say what is to be done with it.
    pub(crate) fn stated_layout(&self) -> Statements {
        let stated = self.layout().into_iter().filter(|(_, values)| !values.is_empty());
        stated.map(|(name, values)| (name.into(), values)).collect()
    }

    /// Whether they leave open the option of this `name`, which must be one that describes a file.
    pub(crate) fn leave_open(&self, name: &str) -> Step<bool> {
        match self.layout().iter().find(|(known, _)| *known == name) {
            Some((_, values)) => Ok(values.is_empty() && !self.turned_off.contains(&name)),
            None => Err(unusable(name)),
        }
    }

    /// These options, with the one of this `name` set to a model's `values`.
    pub(crate) fn with_stated(mut self, name: &str, values: &[String]) -> Step<Self> {
        let option = InputOption::named(name).ok_or_else(|| unusable(name))?;
        let taken = match values {
            [value] if !option.takes_list() => option.set(&mut self, value),
            _ => option.set_list(&mut self, values.into()),
        };
        taken.map(|()| self).map_err(|_| unusable(name))
    }

    fn layout(&self) -> [(&'static str, Vec<String>); 9] {
        fn one(value: Option<impl ToString>) -> Vec<String> {
            value.iter().map(ToString::to_string).collect()
        }
        let answer = |is_yes| if is_yes { "yes" } else { "no" };
        let mark = |mark| if mark == Decimal::Comma { "comma" } else { "point" };
        [
            ("part", one(self.part.as_ref())),
            ("encoding", one(self.encoding.as_ref())),
            ("skip", one(self.skip)),
            ("separator", one(self.separator)),
            ("decimal", one(self.decimal.map(mark))),
            ("header", one(self.header.map(answer))),
            ("transpose", one(self.transpose.then_some("yes"))),
            ("labels", self.labels.clone()),
            ("no-default-na", one(self.only_given_codes.then_some("yes"))),
        ]
    }
}

fn unusable(name: &str) -> ReadMessage {
    let name = quoted(name);
    format!("the model's record of its own file has an unusable {name}; fit the model again").into()
}
