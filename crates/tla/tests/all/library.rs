use super::*;

fn assert_values(extends: &str, cases: &[(&str, &str)]) {
    let assumptions: String = cases.iter().map(|(expression, _)| format!("ASSUME {expression}\n")).collect();
    let model = accepted(throng_tla::read_text(&module("M", &format!("EXTENDS {extends}\n{assumptions}")), ""));
    for (value, (expression, expected)) in assumed(model).iter().zip(cases) {
        assert_eq!(value, expected, "{expression}");
    }
}

#[test]
fn every_built_in_module_resolves() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/modules")).unwrap();
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "tla") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let config =
            if name.ends_with("Trace") { format!("CONSTANTS {name}File = 1 {name}InputFile = 2") } else { "".into() };
        let found = codes(throng_tla::read_text(&module("M", &format!("EXTENDS {name}")), &config));
        assert!(found.iter().all(|code| *code == "config-specification"), "{name}: {found:?}");
    }
}

#[test]
fn sequences_sets_and_functions() {
    assert_values(
        "SequencesExt, BagsExt",
        &[
            (
                "<<Reverse(<<1, 2>>), InsertAt(<<1, 3>>, 2, 2), RemoveAt(<<1, 2>>, 1)>>",
                "<<<<2, 1>>, <<1, 2, 3>>, <<2>>>>",
            ),
            ("<<IsSuffix(<<2>>, <<1, 2>>), IsStrictPrefix(<<1>>, <<1>>), SeqMod(6, 3)>>", "<<TRUE, FALSE, 3>>"),
            ("SubSeqs(<<1, 2>>)", "{<<>>, <<1>>, <<2>>, <<1, 2>>}"),
            ("FlattenSeq(<<\"a\", \"b\">>)", "\"ab\""),
            ("Zip(<<1, 2>>, <<3>>)", "<<<<1, 3>>>>"),
            ("<<Max({1, 3}), SumSet(1..3), ProductSet(2..4), SumBag(ToBag(<<2, 2, 3>>))>>", "<<3, 6, 24, 7>>"),
            ("Choices({{1, 2}, {3}})", "{{1, 3}, {2, 3}}"),
            ("MapThenFoldSet(-, 0, LAMBDA n : 10 * n, Min, 1..3)", "20"),
            ("<<Cardinality(Bijection(1..3, 4..6)), ExistsSurjection({1}, 1..2)>>", "<<6, FALSE>>"),
            ("BagRemove(BagAdd(SetToBag({1, 2}), 1), 2)", "<<2>>"),
        ],
    );
}

#[test]
fn graphs_and_relations() {
    let chain = "[node |-> 1..3, edge |-> {<<1, 2>>, <<2, 3>>}]";
    assert_values(
        "Graphs, WellFoundedInduction",
        &[
            (&format!("<<Roots({chain}), Leaves({chain}), Descendants({chain}, 1)>>"), "<<{1}, {3}, {2, 3}>>"),
            (
                &format!("<<IsDag({chain}), IsTreeWithRoot({chain}, 3), <<1, 3>> \\in Path({chain})>>"),
                "<<TRUE, TRUE, FALSE>>",
            ),
            ("TransitiveClosureOn({<<1, 2>>, <<2, 3>>}, 1..3) = OpToRel(<, 1..3)", "TRUE"),
            ("TransitiveClosure([a, b \\in 1..4 |-> b = a + 1], 1..4) = [a, b \\in 1..4 |-> a < b]", "TRUE"),
            ("<<IsTotallyOrderedUnder(<=, 1..3), IsStrictlyTotallyOrderedUnder(<=, 1..3)>>", "<<TRUE, FALSE>>"),
        ],
    );
}

#[test]
fn numbers_and_text() {
    assert_values(
        "Bitwise, DyadicRationals, IOUtils, Combinatorics",
        &[
            ("<<12 & 10, 12 | 10, 12 ^^ 10, factorial[5], choose(5, 2)>>", "<<8, 14, 6, 120, 10>>"),
            ("PrettyPrint(Add(Half(One), Half(Half(One))))", "\"3/4\""),
            ("zeroPadN(7, 3)", "\"007\""),
        ],
    );
}

#[test]
fn a_module_beside_the_specification_wins_and_one_in_a_library_gets_natives() {
    let own = module("SequencesExt", "Contains(seq, item) == \"own\"");
    let root = module("M", "EXTENDS SequencesExt  ASSUME Contains(<<1>>, 1)");
    let options = Options { libraries: vec!["lib".into()], ..Options::default() };
    let value = |place| assumed(accepted(read_files(&[("M.tla", &*root), (place, &*own)], &options)));
    assert_eq!(value("SequencesExt.tla"), ["\"own\""]);
    assert_eq!(value("lib/SequencesExt.tla"), ["TRUE"]);
}

#[test]
fn a_copy_of_a_standard_module_still_computes() {
    let files = [
        ("M.tla", &*module("M", "EXTENDS Naturals  ASSUME 1 + 2")),
        ("Naturals.tla", &*module("Naturals", "a + b == {}")),
    ];
    assert_eq!(assumed(accepted(read_files(&files, &Options::default()))), ["3"]);
}

#[test]
fn quorum_systems() {
    assert_values("Quorum", &[("QuorumSystem({1, 2})", "{{{1, 2}}, {{1}, {1, 2}}, {{2}, {1, 2}}}")]);
}

#[test]
fn pieces_of_a_page() {
    assert_values(
        "HTML",
        &[
            (r#"HTMLFill("a?b?", << <<"?", "1">> >>)"#, r#""a1b?""#),
            (
                r#"HTMLCircle("i", <<"c">>, HTMLSize("1", "2"), <<"", "x", "y">>)"#,
                r#""<div id=\"i\" class=\"default_box default_circle c\" style=\"width: 1; height: 2;\">\nx\ny\n</div>""#,
            ),
        ],
    );
}
