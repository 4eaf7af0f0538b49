//! `pcalab backends`.

use pcalab::backends::{registry, specialists};
use pcalab::text;
use pcalab_report::Align::Left;
use pcalab_report::TextTable;
use serde_json::{Value, json};

use crate::failure::Result;
use crate::output::{DONE, Printing};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let table = |headings: &[&'static str]| TextTable {
        columns: headings.iter().map(|&h| (h, Left)).collect(),
        rows: Vec::new(),
    };
    let mut backends = table(&["backend", "family", "accuracy", "access", "method"]);
    let mut settings = table(&["setting, for --set", "meaning"]);
    let mut objects = Vec::new();
    for mut backend in registry() {
        let about = backend.describe();
        let cells = [
            about.name,
            &about.family.to_string(),
            &about.accuracy.to_string(),
            &about.access.to_string(),
            about.method,
        ];
        backends.rows.push(cells.map(String::from).into());
        let own = backend.settings();
        settings.rows.extend(
            own.iter()
                .map(|setting| vec![format!("{}.{setting}", about.name), setting.help.into()]),
        );
        let mut object = json!(about);
        object["settings"] =
            own.iter().map(|setting| (setting.key, setting.value.text())).collect::<Value>();
        objects.push(object);
    }
    let specialists: Vec<&str> = specialists().into_iter().map(|(name, _)| name).collect();
    let quoted: Vec<String> = specialists.iter().map(|name| format!("`{name}`")).collect();
    let others =
        format!("These run only when they are asked for by name: {}.", text::list(&quoted));
    let json = json!({ "backends": objects, "specialists": specialists });
    arguments.printing.result(&json, &format!("{backends}\n{others}\n\n{settings}"))?;
    Ok(DONE)
}
