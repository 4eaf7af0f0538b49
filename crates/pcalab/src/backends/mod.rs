//! The built-in backends and their registry.

mod auto;
mod covariance;
mod incremental;
mod kernel;
mod krylov;
#[cfg(feature = "linfa")]
mod linfa;
#[cfg(feature = "nalgebra")]
mod nalgebra;
mod nystrom;
mod randomized;
mod robust;
mod robust_rows;
mod svd;

pub use self::auto::Auto;
pub use self::covariance::Covariance;
pub use self::incremental::Incremental;
pub use self::kernel::ExactKernel;
pub use self::krylov::Krylov;
#[cfg(feature = "linfa")]
pub use self::linfa::Linfa;
#[cfg(feature = "nalgebra")]
pub use self::nalgebra::Nalgebra;
pub use self::nystrom::Nystrom;
pub use self::randomized::Randomized;
pub use self::robust::Robust;
pub use self::robust_rows::RobustRows;
pub use self::svd::Svd;
use crate::{Backend, Error, Result};

/// Every built-in backend, with its default settings.
pub fn registry() -> Vec<Box<dyn Backend>> {
    vec![
        Box::new(Auto),
        Box::new(Covariance),
        Box::new(Svd),
        Box::new(Randomized::default()),
        Box::new(Krylov::default()),
        Box::new(Incremental::default()),
        #[cfg(feature = "nalgebra")]
        Box::new(Nalgebra),
        #[cfg(feature = "linfa")]
        Box::new(Linfa),
        Box::new(Robust::default()),
        Box::new(RobustRows::default()),
        Box::new(ExactKernel::default()),
        Box::new(Nystrom::default()),
    ]
}

/// The built-in backend called `name`.
pub fn by_name(name: &str) -> Result<Box<dyn Backend>> {
    among(registry(), name)
}

/// The built-in backends called `names`, or all if there are none, with each of `settings` [applied](configure).
pub fn chosen(names: &[String], settings: &[String]) -> Result<Vec<Box<dyn Backend>>> {
    let named = names.iter().map(|name| by_name(name.trim()));
    let mut chosen = if names.is_empty() { registry() } else { named.collect::<Result<_>>()? };
    settings.iter().try_for_each(|assignment| configure(&mut chosen, assignment))?;
    Ok(chosen)
}

/// The one of `backends` that is called `name`. `isomap` is short for `kernel` with that kernel.
pub fn among(mut backends: Vec<Box<dyn Backend>>, name: &str) -> Result<Box<dyn Backend>> {
    match backends.iter().position(|backend| backend.describe().name == name) {
        Some(place) => Ok(backends.swap_remove(place)),
        None if name == "isomap" => Ok(Box::new(ExactKernel::isomap())),
        None => {
            Err(Error::UnknownBackend { name: name.into(), known: names(&backends) + ", isomap" })
        }
    }
}

/// Applies `[BACKEND.]KEY=VALUE` to each of `backends` that it fits, which must be at least one.
pub fn configure(backends: &mut [Box<dyn Backend>], assignment: &str) -> Result<()> {
    let (key, text) = assignment.split_once('=').ok_or_else(|| {
        Error::invalid("the setting", format!("`{assignment}`"), "[BACKEND.]KEY=VALUE")
    })?;
    let (key, text) = (key.trim(), text.trim());
    let mut applied = false;
    for backend in backends.iter_mut() {
        let name = backend.describe().name;
        for setting in backend.settings() {
            if key == setting.key || key.split_once('.') == Some((name, setting.key)) {
                setting
                    .value
                    .set(text)
                    .map_err(|allowed| Error::invalid(key, format!("`{text}`"), allowed))?;
                applied = true;
            }
        }
    }
    if applied {
        return Ok(());
    }
    let mut known = Vec::new();
    for mut backend in registry() {
        let name = backend.describe().name;
        known.extend(backend.settings().iter().map(|setting| format!("{name}.{}", setting.key)));
    }
    let hint = format!("the settings are {}, each for its own backend", known.join(", "));
    Err(Error::UnknownSetting { key: key.into(), backends: names(backends), hint })
}

fn names(backends: &[Box<dyn Backend>]) -> String {
    backends.iter().map(|backend| backend.describe().name).collect::<Vec<_>>().join(", ")
}
