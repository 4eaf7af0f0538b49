//! Times a fit and a projection with every registered backend, in both precisions, on small and large
//! problems that suit its family.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use pcalab::backends::registry;
use pcalab::{Backend, Family, Job, Pca, Precision, Stored};
use pcalab_data::{Generator, Recipe};

const COMPONENTS: usize = 10;
/// Problems expected to take a backend longer than this are left out.
const MOST_SECONDS: f64 = 5.0;

fn shapes(family: Family) -> &'static [(usize, usize)] {
    match family {
        Family::Robust => &[(200, 200), (500, 500), (10_000, 100)],
        Family::Kernel => &[(200, 20), (5000, 20), (100_000, 20)],
        _ => &[(150, 12), (2000, 50), (100_000, 100), (200, 10_000), (3000, 1500)],
    }
}

fn problem(family: Family, Job { rows, columns, precision, .. }: Job) -> Stored {
    let signal = |rank| {
        let generator =
            Generator::Spectrum { spectrum: None, condition: Some(30.0), rank: Some(rank) };
        Recipe::new(rows, columns, generator)
    };
    let recipe = match family {
        Family::Robust => Recipe { corrupt_cells: 0.002, ..signal(COMPONENTS) },
        _ => signal(columns.min(rows - 1).min(200)),
    };
    Stored::rounded(recipe.generate(0).expect("the recipe is sound").data, precision)
}

fn bench(criterion: &mut Criterion, backend: &dyn Backend, job: Job) {
    let about = backend.describe();
    let pca = Pca::new().components(COMPONENTS);
    // A benchmark that the filter leaves out makes neither its data nor its model.
    let data = LazyCell::new(|| problem(about.family, job));
    let fit = |source| pca.fit_source(backend, source).expect("the problem suits the family");
    let model = LazyCell::new(|| fit(data.source()));
    let id =
        |step| BenchmarkId::new(step, format!("{}/{}x{}", job.precision, job.rows, job.columns));
    let mut group = criterion.benchmark_group(about.name);
    group.bench_function(id("fit"), |bencher| {
        let source = data.source();
        bencher.iter(|| fit(source));
    });
    group.bench_function(id("transform"), |bencher| match (&*model, &*data) {
        (model, Stored::F32(data)) => bencher.iter(|| model.transform(data).expect("it is finite")),
        (model, data) => {
            bencher.iter(|| model.transform_source::<f64>(data.source()).expect("it is finite"))
        }
    });
}

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    let mut criterion = quick.measurement_time(Duration::from_secs(2)).configure_from_args();
    for backend in registry() {
        for &(rows, columns) in shapes(backend.describe().family) {
            for precision in [Precision::F64, Precision::F32] {
                let job = Job::new((rows, columns), COMPONENTS, precision);
                if backend.cost(&job).seconds <= MOST_SECONDS {
                    bench(&mut criterion, &*backend, job);
                }
            }
        }
    }
    criterion.final_summary();
}
