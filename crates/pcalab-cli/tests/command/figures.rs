//! A sweep's figures and tables: the numbers behind each kind, and the files.

use std::collections::HashSet;

use pcalab_eval::results::Results;
use pcalab_report::figure::{Figure, ImageFormat, Series, Style};
use pcalab_report::{Plot, PlotKind, Statistic, Tabulation};

use super::*;

/// The best times of the four problems are 1, 2, 4 and none: `c` is quickest on p, but wrong.
const RACE: &str = "data,backend,status,seconds,passes
p,a,ok,1,2
p,b,ok,2,
p,c,inaccurate,0.1,1
q,a,ok,6,3
q,b,ok,2,
q,c,failed,,
r,a,ok,4,2
r,b,ok,4,
r,c,ok,32,8
s,a,not-converged,1,9
s,b,skipped,,
s,c,failed,,";

/// The results that these lines of CSV hold.
fn results(lines: &str) -> Results {
    let mut lines = lines.lines();
    let names = lines.next().unwrap();
    let row = |(number, line): (usize, &str)| {
        let cells = names.split(',').zip(line.split(','));
        let cells = cells.map(|(name, cell)| (name.to_string(), cell.to_string()));
        let head = [("format_version".into(), "1".into()), ("trial".into(), number.to_string())];
        head.into_iter().chain(cells).collect()
    };
    lines.enumerate().map(row).collect()
}

/// A desk with these results, and a spec `s.toml` that ends in `asked`.
fn desk_with(lines: &str, asked: &str) -> Desk {
    let desk = Desk::new();
    results(lines).save(&desk.0.path().join("results.csv")).unwrap();
    desk.write("s.toml", &format!("[[data]]\nsample = 'iris'\n{asked}"));
    desk
}

fn line<'a>(figure: &'a Figure, name: &str) -> &'a Series {
    figure.panels[0].series.iter().find(|series| series.name == name).expect(name)
}

fn points(figure: &Figure, name: &str) -> Vec<(f64, f64)> {
    line(figure, name).points.iter().map(|point| (point.x, point.y)).collect()
}

#[test]
fn a_profile_agrees_with_a_computation_by_hand() {
    let figure = Plot::profile("seconds").figure(&results(RACE)).unwrap();
    assert_eq!(points(&figure, "a"), [(1.0, 0.5), (3.0, 0.75)]);
    assert_eq!(points(&figure, "b"), [(1.0, 0.5), (2.0, 0.75)]);
    assert_eq!(points(&figure, "c"), [(1.0, 0.0), (8.0, 0.25)]);
    let legend: Vec<&str> = figure.panels[0].series.iter().map(|line| &*line.name).collect();
    assert_eq!(legend, ["b", "a", "c"]);

    let figure = Plot::profile("passes").figure(&results(RACE)).unwrap();
    assert_eq!(points(&figure, "a"), [(1.0, 0.75)]);
    assert_eq!(points(&figure, "c"), [(1.0, 0.0), (4.0, 0.25)]);
    assert!(figure.panels[0].series.len() == 2 && figure.note.contains("lack of passes: b."));
}

#[test]
fn a_profile_takes_each_seed_as_a_problem_and_may_take_the_best_setting() {
    let results = results(
        "data,seed,backend,set.steps,status,seconds
p,0,a,,ok,2
p,0,b,1,inaccurate,1
p,0,b,2,ok,4
p,1,a,,ok,2
p,1,b,1,ok,1
p,1,b,2,ok,4",
    );
    let apart = Plot::profile("seconds").figure(&results).unwrap();
    assert_eq!(points(&apart, "b, steps = 1"), [(1.0, 0.5)]);
    assert_eq!(points(&apart, "b, steps = 2"), [(1.0, 0.0), (2.0, 0.5), (4.0, 1.0)]);
    let tuned = Plot::profile("seconds").series(&["backend"]).figure(&results).unwrap();
    assert_eq!(points(&tuned, "b"), [(1.0, 0.5), (2.0, 1.0)]);
    assert!(tuned.note.contains("its best steps"), "{}", tuned.note);
}

#[test]
fn work_precision_joins_each_solver_by_what_it_varies_with_ranges_both_ways() {
    let results = results(
        "data,tolerance,seed,backend,set.steps,status,seconds,error
p,1e-2,0,a,,ok,5,1e-3
p,1e-8,0,a,,ok,4,1e-9
p,1e-4,0,a,,ok,1,3e-5
p,1e-4,1,a,,ok,2,1e-5
p,1e-4,2,a,,ok,9,2e-5
p,1e-8,0,b,10,ok,3,1e-8
p,1e-8,0,b,2,inaccurate,7,1e-2",
    );
    let plot = Plot { kind: PlotKind::WorkPrecision, ..Plot::new("seconds", "error") };
    let figure = plot.figure(&results).unwrap();
    assert_eq!(figure.panels.len(), 1);
    assert_eq!(points(&figure, "a"), [(4.0, 1e-9), (2.0, 2e-5), (5.0, 1e-3)]);
    assert_eq!(points(&figure, "b"), [(7.0, 1e-2), (3.0, 1e-8)]);
    let point = line(&figure, "a").points[1];
    assert_eq!([point.left, point.right, point.low, point.high], [1.0, 9.0, 1e-5, 3e-5]);
}

#[test]
fn a_heat_map_colours_each_square_and_marks_those_that_fell_short() {
    let plot = Plot { kind: PlotKind::HeatMap, ..Plot::default() };
    let figure = plot.figure(&results(RACE)).unwrap();
    assert_eq!(figure.x.categories, ["a", "b", "c"]);
    assert_eq!(figure.y.categories, ["s", "r", "q", "p"]);
    let tile = |place| figure.panels[0].tiles.iter().find(|tile| tile.place == place).unwrap();
    let seen = [(0, 2), (2, 3), (2, 2)].map(|place| (&*tile(place).text, tile(place).is_marked));
    assert_eq!(seen, [("6", false), ("0.10", true), ("–", true)]);
    // Viridis gains green all the way up: these squares hold 0.1, 1, 4 and 32.
    let greens = [(2, 3), (0, 3), (0, 1), (2, 1)].map(|place| tile(place).colour.1);
    assert!(greens.is_sorted_by(|a, b| a < b) && tile((0, 1)).colour == tile((1, 1)).colour);
}

#[test]
fn a_heat_map_puts_each_column_that_varies_in_one_place() {
    let results = results(
        "data,noise,dtype,backend,status,seconds
p,10,f32,a,ok,1
p,10,f64,a,ok,2
p,2,f32,a,ok,3
p,2,f64,a,ok,4",
    );
    let usual = Plot { kind: PlotKind::HeatMap, ..Plot::default() }.figure(&results).unwrap();
    assert_eq!((usual.panels.len(), &*usual.y.label), (1, "noise, dtype"));
    assert_eq!(usual.y.categories, ["2, f64", "2, f32", "10, f64", "10, f32"]);
    let by_noise = Plot { kind: PlotKind::HeatMap, ..Plot::new("backend", "noise") };
    let by_noise = by_noise.figure(&results).unwrap();
    assert_eq!(by_noise.y.categories, ["2", "10"]);
    assert_eq!(Vec::from_iter(by_noise.panels.iter().map(|panel| &panel.title)), ["f32", "f64"]);
}

#[test]
fn twenty_outside_solvers_look_different_and_keep_their_looks() {
    let rows: String = (0..20).map(|index| format!("\np,solver-{index},ok,{index}.5")).collect();
    let results = results(&format!("data,backend,status,seconds\np,svd,ok,1{rows}"));
    let all = Plot::profile("seconds").figure(&results).unwrap();
    let look = |Series { style, .. }: &Series| format!("{:?} {:?}", style.colour, style.dash);
    assert_eq!(all.panels[0].series.iter().map(look).collect::<HashSet<_>>().len(), 21);
    assert_eq!(line(&all, "svd").style, Style::backend("svd"));
    for name in (0..20).map(|index| format!("solver-{index}")) {
        let alone = Plot::profile("seconds").only("backend", &[&name]).figure(&results).unwrap();
        assert_eq!(line(&alone, &name).style, line(&all, &name).style);
    }
}

#[test]
fn each_format_has_the_chosen_size() {
    let asked = "[[figures]]\nname = 'f'\nkind = 'profile'\nwidth = '85mm'\nheight = '2.5in'";
    let desk = desk_with(RACE, asked);
    let drawn = |format: &str| {
        desk.run(&format!("plot . --spec s.toml --format {format}"), 0);
        std::fs::read(desk.0.path().join(format!("f.{format}"))).unwrap()
    };
    assert!(drawn("svg").starts_with(br#"<svg width="85.00mm" height="63.50mm""#));

    let png = drawn("png");
    let word = |at: usize| u32::from_be_bytes(png[at..at + 4].try_into().unwrap());
    assert_eq!((&png[1..4], word(16), word(20)), (&b"PNG"[..], 1004, 750));
    assert_eq!((&png[37..41], word(41)), (&b"pHYs"[..], (300.0 / 0.0254) as u32));

    let pdf = String::from_utf8_lossy(&drawn("pdf")).into_owned();
    let page = pdf.split("/MediaBox [0 0 ").nth(1).unwrap().split(']').next().unwrap();
    let sides =
        page.split(' ').map(|side| format!("{:.2}", side.parse::<f64>().unwrap() / 72.0 * 25.4));
    assert_eq!(sides.collect::<Vec<_>>(), ["85.00", "63.50"]);
    assert!(pdf.contains("DejaVuSans") && pdf.contains("/FontFile2"));
}

#[test]
fn the_font_has_our_symbols_and_what_it_lacks_is_reported() {
    let title = "σ₁/σₖ (σₖ − σₖ₊₁) σᵣ ε κ λ τ × ÷ · ‖Vᵀ‖ 10⁻¹⁵ … – °";
    let figure = Figure { title: title.into(), note: title.into(), ..Figure::default() };
    assert_eq!(figure.image(ImageFormat::Pdf).unwrap().missing, [].into());

    let desk = desk_with(&RACE.replace(",b,", ",求解,"), "[[figures]]\nkind = 'profile'");
    for (format, is_lacking) in [("svg", false), ("png", true), ("pdf", true)] {
        let (_, notes) = desk.run(&format!("plot . --spec s.toml --format {format}"), 0);
        assert_eq!(notes.contains("lacks 求 and 解"), is_lacking, "{notes}");
    }
}

#[test]
fn a_sweep_draws_in_the_format_asked_for() {
    let desk = Desk::new();
    let spec = "backends = ['svd', 'krylov']\nk = [1, 2, 9]\n[[data]]\nfile = 'data.csv'";
    desk.write("s.toml", spec);
    let files = desk.json("sweep s.toml --format pdf", 0)["files"].to_string();
    assert!(files.contains("seconds-profile.pdf") && !files.contains(".svg"), "{files}");
    assert!(desk.read("s/summary.md").contains("| svd | 2 | 0 | 0 | 0 | 1 |"));
    assert!(desk.read("s/summary.tex").contains("svd & $2$ & $0$ & $0$ & $0$ & $1$ &"));
    let page = desk.read("s/report.html");
    assert!(page.contains("3 problems in all") && !page.contains("was not given"));
}

#[test]
fn a_table_sums_up_its_cells() {
    let table = Tabulation::default().table(&results(RACE)).unwrap().table;
    assert_eq!(table.rows[0], ["p", "1", "2", "0.100†"]);
    assert_eq!(table.rows[3], ["s", "1†", "–†", "–†"]);

    let worst = Tabulation {
        rows: Some(vec!["backend".into()]),
        value: Some(vec!["seconds".into(), "status".into()]),
        statistic: Statistic::Max,
        ..Tabulation::default()
    };
    let worst = worst.table(&results(RACE)).unwrap();
    assert_eq!(worst.table.rows[0], ["a", "6†", "ok, not-converged"]);
    assert!(worst.note.starts_with("Greatest over every data."));
}

#[test]
fn tables_keep_names_as_text() {
    let lines = "data,backend,status,seconds\n[x]--y,a_|<b>&\\input{%},inaccurate,1.5e-7";
    let desk = desk_with(lines, "[[tables]]\nname = 't'\ntitle = \"*1*\\n\\\\def\"");
    desk.run("plot . --spec s.toml", 0);
    let markdown = r"**\*1\* \\def**

| data | a\_\|\<b\>\&\\input{%} |
| --- | ---: |
| \[x\]--y | 1.5e-7† |
";
    assert!(desk.read("t.md").starts_with(markdown), "{}", desk.read("t.md"));
    let latex = r"\begin{tabular}{lr}
\toprule
data & a\_\textbar{}\textless{}b\textgreater{}\&\textbackslash{}input\{\%\} \\
\midrule
{[}x]-{}-y & $1.5 \times 10^{-7}$$^\dagger$ \\
\bottomrule
\end{tabular}
";
    let written = desk.read("t.tex");
    let comments = written.strip_suffix(latex).expect(&written);
    assert!(comments.lines().all(|line| line.starts_with('%')));
    assert!(desk.read("report.html").contains("a_|&lt;b&gt;"));
}

#[test]
fn a_mistake_in_a_figure_or_a_table_is_named_and_nothing_is_written() {
    let mistakes = [
        ("[[figures]]\nkind = 'pie'", "`work-precision`"),
        ("[[figures]]\nx = 'data'", "both `x` and `y`"),
        ("[[figures]]\nkind = 'profile'\ny = 'passes'", "no use for `y`"),
        ("[[figures]]\nkind = 'profile'\nx = 'status'", "a cost, such as seconds"),
        ("[[figures]]\nkind = 'profile'\nwidth = 85", "with a unit"),
        ("[[figures]]\nkind = 'profile'\nwidth = '9999in'", "from 30 to 500 mm"),
        ("[[figures]]\nkind = 'profile'\nheight = '30mm'\nwidth = '30mm'", "give it a greater"),
        ("[[figures]]\nkind = 'heat-map'\nvalue = 'sconds'", "`sconds`"),
        ("[[tables]]\nname = '../t'", "letters, digits"),
        ("[[tables]]\nrows = 'solver'", "`solver`"),
        ("[[tables]]\nwhere = { backend = 'z' }", "true of no row"),
    ];
    for (asked, message) in mistakes {
        let desk = desk_with(RACE, &format!("[[figures]]\nx = 'data'\ny = 'seconds'\n{asked}"));
        let (_, stderr) = desk.run("plot . --spec s.toml --out out", 1);
        assert!(
            stderr.contains(message) && !desk.0.path().join("out").exists(),
            "{asked}: {stderr}"
        );
    }
}

#[test]
fn a_misspelt_column_is_refused_before_any_trial_runs() {
    let desk = Desk::new();
    let trials = "backends = ['svd', { name = 'randomized', iterations = 1 }]\nk = 2\nrepeats = 1\n\
                  by_component = true\n[[data]]\ngenerator = 'spectrum'\nshape = '20x5'\ncondition = 10\n";
    for mistake in ["[[figures]]\nx = 'condition'\ny = 'secnds'", "[[tables]]\nrows = 'secnds'"] {
        desk.write("spec.toml", &format!("{trials}{mistake}"));
        let (_, error) = desk.run("sweep spec.toml", 1);
        assert!(error.contains("`secnds`") && !desk.0.path().join("spec").exists(), "{error}");
    }

    desk.write("spec.toml", trials);
    desk.run("sweep spec.toml", 0);
    let results = Results::read(&desk.0.path().join("spec/results.csv")).unwrap();
    desk.write(
        "spec.toml",
        &format!("{trials}[[tables]]\nvalue = {:?}\nrows = 'backend'", results.columns()),
    );
    desk.run("sweep spec.toml", 0);
}
