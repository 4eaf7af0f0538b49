//! The input options of a spec, against the same flags of `compare`.

use super::*;

/// Each column that says what the problem was, or how near the answer came.
const COMPARED: [&str; 9] = [
    "rows",
    "columns",
    "k",
    "standardize",
    "status",
    "reason",
    "value_error",
    "subspace_error",
    "residual",
];

fn desk() -> Desk {
    let desk = Desk::new();
    let cell = |i: usize, j: usize| ((i * i * (j + 2) + 7 * i * j + j) % 23) as f64 + 0.5;
    let row = |i: usize| {
        let third = if i % 7 == 3 { -9.0 } else { cell(i, 2) };
        let kind = ["x", "y", "z"][i % 3];
        format!("{},{},{third},{},{},{kind}\n", cell(i, 0), cell(i, 1), cell(i, 3), i % 4)
    };
    let rows: String = (0..30).map(row).collect();
    desk.write("t.csv", &format!("a,b,c,d,w,kind\n{rows}"));
    desk.write("years.csv", &format!("1;2;3;4;5;6\n{}", rows.replace(',', ";").replace('.', ",")));
    desk
}

#[test]
fn a_spec_reads_a_file_as_compare_does_with_the_same_flags() {
    let desk = desk();
    let cases = [
        ("t.csv", "columns = ['a', 3, 'd']", "--columns a,3,d"),
        ("t.csv", "exclude = 'a,w'\ncenter = false", "--exclude a,w --no-center"),
        ("t.csv", "categorical = 'kind'", "--categorical kind"),
        ("t.csv", "weights = 'w'", "--weights w"),
        ("t.csv", "na = -9\nmissing = 'drop'", "--na -9 --missing drop"),
        ("t.csv", "na = [-9]\nmissing = 'ppca'", "--na -9 --missing ppca"),
        (
            "t.csv",
            "na = -9\nmissing = 'mean'\nweights = 5\ncategorical = 'kind'\ndtype = 'f32'",
            "--na -9 --missing mean --weights 5 --categorical kind --dtype f32",
        ),
        ("data.csv", "transpose = true", "--transpose"),
        ("years.csv", "header = true\ndecimal = 'comma'", "--header yes --decimal comma"),
    ];
    for (file, keys, flags) in cases {
        let shared = "backends = ['svd', 'krylov']\nk = 2\nrepeats = 1";
        desk.write("s.toml", &format!("{shared}\n[[data]]\nfile = '{file}'\n{keys}"));
        desk.run("sweep s.toml --fresh --threads 1", 0);
        desk.run(
            &format!("compare {file} --backends svd,krylov -k 2 --threads 1 --out c {flags}"),
            0,
        );
        let (swept, compared) = (desk.results("s"), desk.results("c"));
        for backend in ["svd", "krylov"] {
            let [swept, compared] = [&swept, &compared].map(|table| {
                let row = table.rows().with("backend", backend)[0];
                COMPARED.map(|column| row.text(column))
            });
            assert_eq!(swept, compared, "{keys}");
            assert!(swept.contains(&"ok"), "{keys}: {swept:?}");
        }
    }
}

#[test]
fn an_input_option_with_one_value_can_be_an_axis() {
    let desk = desk();
    let data = "[[data]]\nfile = 't.csv'\nna = ['?', -9]\nmissing = ['drop', 'mean']";
    desk.write("s.toml", &format!("backends = 'svd'\ncenter = [true, false]\n{data}"));
    assert_eq!(desk.json("sweep s.toml", 0)["statuses"]["ok"], 4);
    let results = desk.results("s");
    let rows = |missing| results.rows().with("read.missing", missing).with("center", false);
    assert_eq!((rows("drop").text("rows"), rows("mean").text("rows")), ("26", "30"));
    assert_eq!(rows("drop").text("read.na"), "? -9");
}

#[test]
fn a_mistake_in_an_input_option_lists_what_is_known() {
    let desk = desk();
    let mistakes = [
        ("file = 't.csv'\nweight = 'w'", "no key `weight`; the keys are name, file, columns"),
        ("file = 't.csv'\nmissing = 'zero'", "must be one of drop, mean, ppca"),
        ("file = 't.csv'\ntranspose = 2", "must be true or false"),
        ("file = 't.csv'\ncolumns = [['a'], ['b']]", "one list"),
        ("file = 't.csv'\nsample = 'iris'", "just one of"),
    ];
    for (keys, message) in mistakes {
        desk.write("s.toml", &format!("[[data]]\n{keys}"));
        let (_, stderr) = desk.run("sweep s.toml", 1);
        assert!(stderr.contains(message), "{stderr}");
    }
}
