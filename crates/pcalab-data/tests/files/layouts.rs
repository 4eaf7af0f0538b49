//! The layouts that programs write.

use pcalab_data::{ReadOptions, Table};

use super::saving::*;
use super::{parse, values};

fn samples() -> String {
    line((0..8).map(|i| format!("s{i}")))
}

fn groups() -> String {
    line(["ctl", "trt"].repeat(4))
}

#[test]
fn the_coordinates_of_feature_counts_are_no_samples() {
    let header = format!(
        "# Program:featureCounts v2.0.1; Command:\"featureCounts\" \"-T\" \"4\"\n\
         Geneid\tChr\tStart\tEnd\tStrand\tLength\t{}\n",
        samples()
    );
    let exons = |cell: &str, count: usize| vec![cell; count].join(";");
    for count in [1, 12] {
        let [chr, start, end] = ["1", "1000", "5747"].map(|cell| exons(cell, count));
        let text =
            header.clone() + &b_by_variable(|j| format!("g{j}\t{chr}\t{start}\t{end}\t+\t47{j}\t"));
        let table = read_as(&text, &turned(), &b_values());
        assert_eq!(table.column_names(), ["g0", "g1", "g2"]);
        assert_eq!(label_names(&table), ["sample"]);
        read_as(&text.to_lowercase(), &turned(), &b_values());
        let by_gene = read_as(&text, &plain(), B.as_flattened());
        assert!(by_gene.notes.iter().any(|note| note.text.contains("one sample a column")));
    }
}

#[test]
fn the_tallies_of_htseq_and_star_are_no_genes() {
    let tally = |name: &str| format!("{name}\t{}\n", line((1..=8).map(|i| 90_000 * i)));
    let genes = b_by_variable(|j| format!("g{j}\t"));
    let of_htseq = format!("{genes}{}{}", tally("__no_feature"), tally("__alignment_not_unique"));
    let of_star = format!("{}{}{genes}", tally("N_unmapped"), tally("N_noFeature"));
    for body in [of_htseq, of_star] {
        for text in
            [format!("gene\t{}\n{body}", samples()), format!("\t{}\n{body}", samples()), body]
        {
            let table = read_as(&text, &turned(), &b_values());
            assert!(table.notes.iter().any(|note| note.text.contains("rows left out")));
            read_as(&text, &plain(), B.as_flattened());
        }
    }
    let by_sample = b_by_sample(|i| format!("{}\t", 900 * i * i));
    read_as(&format!("__no_feature\ta\tb\tc\n{by_sample}"), &plain(), &b_values());
}

#[test]
fn tallies_are_found_at_the_end_of_a_long_file() {
    let text =
        format!("gene\ta\tb\n{}__no_feature\t5e6\t7e6\n", noisy(3000, 2, |i| format!("g{i}\t")));
    let table = Table::parse("test", text.as_bytes(), &turned()).unwrap();
    assert_eq!(table.source().shape(), (2, 3000));
}

#[test]
fn the_pedigree_of_plink_is_no_genotype() {
    let people =
        b_by_sample(|i| format!("0\t{}\t0\t0\t{}\t{}\t", 17 * i + 3, i % 2 + 1, [-9, 2][i % 2]));
    let raw = format!("FID\tIID\tPAT\tMAT\tSEX\tPHENOTYPE\trs1_A\trs2_C\trs3_G\n{people}");
    assert_eq!(read_as(&raw, &plain(), &b_values()).labels[1].cells[1], "20");
    assert_eq!(values(&parse(raw.replace('\t', " ")).unwrap()), b_values());

    let variants = b_by_variable(|j| format!("1\trs{j}\t0.{j}\t{j}500\tA\tC\t"));
    let traw = format!("CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\t{}\n{variants}", samples());
    assert_eq!(read_as(&traw, &turned(), &b_values()).column_names(), ["rs0_A", "rs1_A", "rs2_A"]);
}

#[test]
fn gct_gives_its_metadata_as_labels() {
    let genes = b_by_variable(|j| format!("g{j}\t{j}57\t"));
    let older = format!("#1.2\n3\t8\nName\tDescription\t{}\n{genes}", samples());
    assert_eq!(read_as(&older, &turned(), &b_values()).column_names(), ["g0", "g1", "g2"]);

    let doses = line([0, 10].repeat(4));
    let newer = format!(
        "#1.3\n3\t8\t1\t2\nid\tentrez\t{}\ndose\t-666\t{doses}\ngroup\tna\t{}\n{genes}",
        samples(),
        groups()
    );
    let table =
        read_as(&newer, &ReadOptions { label: Some("dose".into()), ..turned() }, &b_values());
    assert_eq!(label_names(&table), ["sample", "dose", "group"]);
    assert_eq!(table.label().unwrap().cells[..2], ["0", "10"]);
    read_as(&newer, &plain(), B.as_flattened());
    assert_eq!(asks(&older.replace("3\t8\n", "4\t8\n"), &turned()), ["skip 2"]);
}

#[test]
fn a_series_matrix_gives_what_differs_between_its_samples_as_labels() {
    let text = format!(
        "!Series_title\t\"Livers of 1, 2, 3 or 4 mice\"\n\n!Sample_title\t{}\n!Sample_taxid_ch1\t{}\n\
         !Sample_characteristics_ch1\t{}\n!series_matrix_table_begin\n\"ID_REF\"\t{}\n{}\
         !series_matrix_table_end\n",
        line((0..8).map(|i| format!("\"mouse {i}\""))),
        line(["\"10090\""; 8]),
        line(["\"diet: fat\"", "\"diet: lean\""].repeat(4)),
        samples(),
        b_by_variable(|j| format!("{}\t", 7_892_501 + j)),
    );
    let table = read_as(&text, &turned(), &b_values());
    assert_eq!(label_names(&table), ["sample", "Sample_title", "diet"]);
    assert_eq!(table.labels[2].cells[..2], ["fat", "lean"]);
}

#[test]
fn the_table_of_a_wide_series_is_found_below_many_lines() {
    let wide = |name: &str, cell: &dyn Fn(usize) -> String| {
        format!("{name}\t{}\n", line((0..3000).map(cell)))
    };
    let text = wide("!Sample_description", &|_| "some words".into()).repeat(60)
        + "!series_matrix_table_begin\n"
        + &wide("ID_REF", &|i| format!("GSM{i}"))
        + &noisy(2, 3000, |j| format!("p{j}\t"));
    let table = Table::parse("test", text.as_bytes(), &turned()).unwrap();
    assert_eq!(table.source().shape(), (3000, 2));
}

#[test]
fn the_words_of_word2vec_may_be_anything() {
    let words = ["</s>", "\"", ",", "#", "2", "NA", "\u{a0}", "total"];
    let vectors = b_by_sample(|i| format!("{}\t", words[i])).replace('\t', " ");
    for text in [format!("8 3\n{vectors}"), format!("8 3\n{}", vectors.replace('\n', " \r\n"))] {
        let table = parse(text).unwrap();
        assert_eq!(values(&table), b_values());
        assert_eq!(table.labels[0].cells[..6], words[..6]);
    }
    let error = parse(format!("9 3\n{vectors}")).unwrap_err().to_string();
    assert!(error.contains("line 1 promises 9 rows, but it has 8"), "{error}");
}

#[test]
fn the_levels_of_a_pandas_header_are_joined() {
    let named = noisy(12, 4, |i| format!("s{i}\t"));
    let two_indexes = noisy(12, 4, |i| format!("s{}\t{}\t", i / 3, i % 3 * 50));
    let years = "2019\t2020\t2019\t2020";
    for text in [
        format!("\train\train\ttemp\ttemp\nyear\t{years}\nsite\t\t\t\t\n{named}"),
        format!("\train\train\ttemp\ttemp\n\t{years}\n{named}"),
        format!("\train\t\ttemp\t\nyear\t{years}\nsite\t\t\t\t\n{named}"),
        format!("v\t\train\train\ttemp\ttemp\nyear\t\t{years}\nsite\tdepth\t\t\t\t\n{two_indexes}"),
    ] {
        let table = read_as(&text, &plain(), &noisy_values(12, 4));
        assert_eq!(table.column_names(), ["rain_2019", "rain_2020", "temp_2019", "temp_2020"]);
    }
    let no_index = format!("rain\train\ttemp\ttemp\n{years}\n{}", noisy(12, 4, |_| String::new()));
    assert_eq!(asks(&no_index, &plain()), ["skip 1", "labels none"]);
}

#[test]
fn the_indexes_of_pandas_and_r_are_labels_in_any_column() {
    type CellsOfRow = fn(usize) -> String;
    let indexes: [(&str, CellsOfRow); 6] = [
        ("\tX\t", |i| format!("{0}\t{0}\t", i + 1)),
        ("\tX.1\tX\t", |i| format!("{}\t{1}\t{1}\t", i + 1, i * i + 2)),
        ("\t\t", |i| format!("{}\t{}\t", ["train", "test"][i / 5], i % 5)),
        ("Unnamed: 0\tUnnamed: 1\t", |i| format!("{}\t{}\t", i / 5, i % 5)),
        ("...1\t...2\t", |i| format!("{}\t{}\t", i + 1, i * 3)),
        ("split\tobs\t", |i| format!("train\t{i}\t")),
    ];
    for (names, index) in indexes {
        read_as(&format!("{names}a\tb\tc\n{}", b_by_sample(index)), &plain(), &b_values());
    }
}

#[test]
fn rows_of_words_become_labels_of_the_samples() {
    let header = format!("Sample\t{}\n", samples());
    let group = format!("Label\t{}\n", groups());
    let data = b_by_variable(|j| format!("m{j}\t"));
    for text in [
        format!("{header}{group}{data}"),
        format!("{group}{header}{data}"),
        format!("{header}{data}{group}"),
    ] {
        let table =
            read_as(&text, &ReadOptions { label: Some("Label".into()), ..turned() }, &b_values());
        assert_eq!(table.label().unwrap().cells, ["ctl", "trt"].repeat(4));
        assert_eq!(table.row_name(1).label.unwrap(), "s1");
        let mixed = ReadOptions { categorical: owned(&["Label"]), ..turned() };
        let table = Table::parse("test", text.as_bytes(), &mixed).unwrap();
        assert_eq!(table.column_names()[3..], ["Label=ctl", "Label=trt"]);
    }
}

#[test]
fn a_second_header_of_words_is_passed_over() {
    let text = format!(
        "Q1\tQ2\tQ3\nHow warm?\tHow loud?\tHow bright?\n{}",
        b_by_sample(|_| String::new())
    );
    assert_eq!(read_as(&text, &plain(), &b_values()).column_names(), ["Q1", "Q2", "Q3"]);
}
