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

fn flag(option: &'static InputOption) -> Arg {
    let flag = Arg::new(option.name).long(option.name).help(option.help);
    let flag = if option.name == "part" { flag.visible_alias("sheet") } else { flag };
    let list = |flag: Arg| flag.action(ArgAction::Append).value_delimiter(',');
    let checked = move |text: &str| match option.set(&mut ReadOptions::default(), text) {
        Ok(()) => Ok(text.to_owned()),
        Err(allowed) => Err(format!("it must be {allowed}")),
    };
    match option.takes {
        Takes::Names(value_name, _) => list(flag).value_name(value_name),
        Takes::Cells(_) => list(flag).value_name("VALUE,...").allow_hyphen_values(true),
        Takes::Count(_) => flag.value_name("N").value_parser(checked).allow_negative_numbers(true),
        Takes::Text(value_name, _) => flag.value_name(value_name).value_parser(checked),
        Takes::OneOf(value_name, words) => {
            let words = PossibleValuesParser::new(words.iter().map(|(word, _)| word));
            flag.value_name(value_name).value_parser(words)
        }
        Takes::Switch(_) => flag
            .value_name("no")
            .value_parser(checked)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("yes"),
        Takes::YesOrNo(_) => flag
            .value_name("yes|no")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true),
    }
}

/// Sets what the flag of an `option` says, if it was given. Its parser has checked the value.
fn apply(option: &InputOption, matches: &ArgMatches, options: &mut ReadOptions) -> Option<()> {
    let name = option.name;
    match option.takes {
        Takes::Names(_, set) | Takes::Cells(set) => {
            set(options, matches.get_many(name)?.cloned().collect());
        }
        Takes::YesOrNo(set) => set(options, *matches.get_one(name)?),
        Takes::Count(_) | Takes::Text(..) | Takes::OneOf(..) | Takes::Switch(_) => {
            option.set(options, matches.get_one::<String>(name)?).ok()?;
        }
    }
    Some(())
}
