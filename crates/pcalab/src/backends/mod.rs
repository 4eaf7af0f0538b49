//! The built-in backends and their registry.

mod auto;
mod incremental;
mod kernel;
mod nystrom;
mod ppca;
mod repaired;
mod robust;
mod robust_auto;
mod robust_rows;

pub use self::auto::Auto;
pub use self::incremental::Incremental;
pub use self::kernel::ExactKernel;
pub use self::nystrom::Nystrom;
pub use self::ppca::Ppca;
pub use self::robust::Robust;
pub use self::robust_auto::RobustAuto;
pub use self::robust_rows::RobustRows;
#[cfg(feature = "linfa")]
pub use crate::classical::Linfa;
#[cfg(feature = "nalgebra")]
pub use crate::classical::Nalgebra;
pub use crate::classical::{Covariance, Krylov, Randomized, Svd};
use crate::{Backend, Error, Result};

/// The built-in backends that a comparison runs by default, with their default settings.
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

/// The built-in backends that run only when they are asked for, each under the name that asks for it.
///
/// `ppca` differs from `auto` only where values are missing, `isomap` is `kernel` with that kernel,
/// and `robust-auto` is one of the two robust backends.
pub fn specialists() -> Vec<(&'static str, Box<dyn Backend>)> {
    vec![
        ("ppca", Box::new(Ppca::default())),
        ("isomap", Box::new(ExactKernel::isomap())),
        ("robust-auto", Box::new(RobustAuto::default())),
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
    for assignment in settings {
        configure(&mut chosen, assignment)?;
    }
    Ok(chosen)
}

/// The one of `backends`, or of the [`specialists`], that is called `name`.
pub fn among(backends: Vec<Box<dyn Backend>>, name: &str) -> Result<Box<dyn Backend>> {
    let named = backends.into_iter().map(|backend| (backend.describe().name, backend));
    let mut known = Vec::new();
    for (its_name, backend) in named.chain(specialists()) {
        if its_name == name {
            return Ok(backend);
        }
        known.push(its_name);
    }
    Err(Error::UnknownBackend { name: name.into(), known: known.join(", ") })
}

/// Applies `[BACKEND.]KEY=VALUE` to each of `backends` that it fits, which must be at least one.
pub fn configure(backends: &mut [Box<dyn Backend>], assignment: &str) -> Result<()> {
    let (key, text) = assignment.split_once('=').ok_or_else(|| {
        Error::invalid("the setting", format!("`{assignment}`"), "[BACKEND.]KEY=VALUE")
    })?;
    let key = key.trim();
    let text = text.trim();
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
