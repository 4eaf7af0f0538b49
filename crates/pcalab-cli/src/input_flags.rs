//! A flag for each of the library's options for reading a file.

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use pcalab_data::{INPUT_OPTIONS, InputOption, ReadOptions, Takes};

/// What the flags of the [`INPUT_OPTIONS`] say.
pub struct InputFlags(pub ReadOptions);

impl Args for InputFlags {
    fn augment_args(command: Command) -> Command {
        command.args(INPUT_OPTIONS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for InputFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(ReadOptions::default());
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for option in INPUT_OPTIONS {
            apply(option, matches, &mut self.0);
        }
        Ok(())
    }
}

fn flag(&InputOption { name, help, takes }: &InputOption) -> Arg {
    let flag = Arg::new(name).long(name).help(help);
    let flag = if name == "part" { flag.visible_alias("sheet") } else { flag };
    let list = |flag: Arg| flag.action(ArgAction::Append).value_delimiter(',');
    match takes {
        Takes::Columns(_) => list(flag).value_name("COL,..."),
        Takes::Cells(_) => list(flag).value_name("VALUE,...").allow_hyphen_values(true),
        Takes::Text(value_name, _) => flag.value_name(value_name),
        Takes::OneOf(value_name, words) => {
            let words = PossibleValuesParser::new(words.iter().map(|(word, _)| word));
            flag.value_name(value_name).value_parser(words)
        }
        Takes::Switch(_) => flag.action(ArgAction::SetTrue),
        Takes::YesOrNo(_) => flag
            .value_name("yes|no")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true),
    }
}

/// Sets what the flag of an `option` says, if it was given.
fn apply(option: &InputOption, matches: &ArgMatches, options: &mut ReadOptions) -> Option<()> {
    let name = option.name;
    match option.takes {
        Takes::Columns(set) | Takes::Cells(set) => {
            set(options, matches.get_many(name)?.cloned().collect());
        }
        Takes::Text(_, set) => set(options, matches.get_one(name).cloned()?),
        Takes::OneOf(_, words) => {
            let given: &String = matches.get_one(name)?;
            let (_, set) = words.iter().find(|(word, _)| word == given)?;
            set(options);
        }
        Takes::Switch(set) | Takes::YesOrNo(set) => set(options, *matches.get_one(name)?),
    }
    Some(())
}
