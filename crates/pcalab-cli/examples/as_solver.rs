//! Any of pcalab's backends as an outside solver, so that `pcalab regress` can set two builds side by side.
//!
//! The setting `backend` names it. `benches/regress.sh` builds this file against older commits too, so it
//! keeps to what they have.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use pcalab::{Backend, Mat, Model, Pca, Source, backends};
use pcalab_data::{Output, ReadOptions, Table};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give the folder of a request")?);
    let request: Value = serde_json::from_slice(&std::fs::read(folder.join("request.json"))?)?;
    let dense = folder.join("data.npy");
    let file = if dense.exists() { dense } else { folder.join("data.mtx") };
    let table = Table::read(file, &ReadOptions::default())?;
    let backend = backend(&request["settings"])?;
    let pca = Pca::new()
        .components(serde_json::from_value(request["k"].clone())?)
        .tolerance(serde_json::from_value(request["tol"].clone())?)
        .seed(serde_json::from_value(request["seed"].clone())?);

    // The first fit starts the threads and brings the file into memory.
    pca.fit_source(&*backend, table.source())?;
    let start = Instant::now();
    let model = pca.fit_source(&*backend, table.source())?;
    let account = json!({ "seconds": start.elapsed().as_secs_f64(), "passes": model.run().passes });

    write_answer(&model, table.source(), &request["family"], &folder)?;
    Ok(std::fs::write(folder.join("result.json"), account.to_string())?)
}

fn backend(settings: &Value) -> Result<Box<dyn Backend>> {
    let mut chosen = [backends::by_name(settings["backend"].as_str().unwrap_or("auto"))?];
    for (key, value) in settings.as_object().into_iter().flatten() {
        if key != "backend" {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            backends::configure(&mut chosen, &format!("{key}={text}"))?;
        }
    }
    let [backend] = chosen;
    Ok(backend)
}

fn write_answer(model: &Model, rows: Source<'_>, family: &Value, folder: &Path) -> Result<()> {
    let save = |name: &str, values: Source<'_>| {
        Output { labels: &[], names: &[], values }.save(&folder.join(name))
    };
    let variances = model.explained_variance();
    let variances = Mat::from_fn(variances.len(), 1, |i, _| variances[i]);
    save("variances.npy", Source::F64(variances.as_ref()))?;
    if model.subspace().is_some() {
        save("low_rank.npy", model.split_source(rows)?.low_rank.source())?;
    } else if family == "robust" {
        let rebuilt: Mat<f64> = model.inverse_transform(&model.transform_source::<f64>(rows)?)?;
        save("low_rank.npy", Source::F64(rebuilt.as_ref()))?;
    } else if let Some(components) = model.components() {
        save("components.npy", Source::F64(components))?;
    } else {
        save("scores.npy", Source::F64(model.transform_source::<f64>(rows)?.as_ref()))?;
    }
    Ok(())
}
