//! The gate, on a backend with a fault planted in it.

use pcalab::backends::{Covariance, Svd};
use pcalab::{Backend, Cost, Data, Decomposition, Description, Job, Request};
use pcalab_eval::gate::Gate;
use pcalab_eval::sweep::{RESULTS, Registry, Spec, Sweep};

const SPEC: &str = r#"
    backends = "svd"
    k = "all"
    repeats = 1
    [[data]]
    generator = "spectrum"
    shape = "300x12"
    condition = 1e3
"#;

/// Goes by the name of `svd`.
struct Changed(fn(Data<'_>, &Request) -> pcalab::Result<Decomposition>);

impl Backend for Changed {
    fn describe(&self) -> Description {
        Svd.describe()
    }

    fn cost(&self, job: &Job) -> Cost {
        Svd.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> pcalab::Result<Decomposition> {
        self.0(data, request)
    }
}

/// The measures in which `changed` falls behind the built-in backends.
fn regressions(changed: Registry) -> Vec<&'static str> {
    let folders = [pcalab::backends::registry, changed].map(|registry| {
        let spec = Spec::parse(SPEC, "".as_ref(), registry);
        let folder = tempfile::tempdir().unwrap();
        Sweep::new(&spec.unwrap()).run(folder.path()).unwrap();
        folder
    });
    let [baseline, results] = folders.each_ref().map(|folder| folder.path().join(RESULTS));
    let verdict = Gate::default().check(&baseline, &results).unwrap();
    verdict.regressions.iter().map(|change| change.measure).collect()
}

#[test]
fn the_same_backend_passes() {
    assert!(regressions(|| vec![Box::new(Svd)]).is_empty());
}

#[test]
fn a_planted_loss_of_accuracy_fails_though_it_is_within_the_tolerance() {
    let found = regressions(|| {
        vec![Box::new(Changed(|data, request| Covariance.decompose(data, request)))]
    });
    assert!(found.contains(&"value_error") && !found.contains(&"status"), "{found:?}");
}

#[test]
fn a_planted_extra_pass_fails() {
    let wasteful: Registry = || {
        vec![Box::new(Changed(|data, request| {
            let found = Svd.decompose(data, request);
            data.gram().and(found)
        }))]
    };
    assert_eq!(regressions(wasteful), ["passes", "products"]);
}
