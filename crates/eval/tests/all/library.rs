//! The native operators that touch nothing outside.

use crate::support::table;

#[test]
fn tlc() {
    table(
        "Draw == RandomElement(1..1000000000)",
        r#"
        Permutations({1, 2}) --> {<<1, 2>>, <<2, 1>>}
        Permutations(1..20) --> error: more than
        SortSeq(<<<<2, 1>>, <<1, 2>>, <<2, 3>>, <<1, 4>>>>, LAMBDA a, b : a[1] < b[1]) --> <<<<1, 2>>, <<1, 4>>, <<2, 1>>, <<2, 3>>>>
        ToString([a |-> {"b"}]) --> "[a |-> {\"b\"}]"
        TLCSet(3, 4) /\ TLCSet("s:n", 5) /\ TLCGet(3) + TLCGet("s:n") = 9 --> TRUE
        TLCGet(3) --> error: has no value
        <<TLCGet("config").mode, TLCGet("-Dtlc2.tool.impl.Tool.cdot"), TLCGet("stats").distinct>> --> <<"bfs", "true", 0>>
        <<Draw = Draw, {} \in Any, TLCFP(1..2) = TLCFP({2, 1}), TLCFP(1) = TLCFP(2)>> --> <<TRUE, TRUE, TRUE, FALSE>>
        <<AssertError("", 1 \div 0), AssertError("", 1)>> --> <<TRUE, FALSE>>
        ToTrace([state |-> {<<2, "b">>, <<1, "a">>}]) --> <<"a", "b">>
        1 / 2 --> error: cannot be evaluated"#,
    );
}

#[test]
fn randomization() {
    table(
        "Huge == [1..50 -> SUBSET (1..50)]",
        r"
        LET S == RandomSubset(5, Huge) IN <<Cardinality(S), S \subseteq Huge>> --> <<5, TRUE>>
        <<Cardinality(RandomSubset(3, 1..4)), RandomSubset(9, 1..2)>> --> <<3, {1, 2}>>
        RandomSetOfSubsets(2, 3, 1..3) --> {{1, 2, 3}}
        {RandomElement(1..3) : i \in 1..200} --> {1, 2, 3}
        RandomElement({}) --> error: empty set",
    );
}

#[test]
fn bags() {
    table(
        "EXTENDS BagsExt  B == 5 :> 2 @@ 6 :> 1",
        r"
        <<B (+) (6 :> 1), B (-) (6 :> 4), BagCardinality(B)>> --> <<(5 :> 2 @@ 6 :> 2), (5 :> 2), 3>>
        <<BagUnion({B, 5 :> 1}), BagOfAll(LAMBDA e : 0, B)>> --> <<(5 :> 3 @@ 6 :> 1), (0 :> 3)>>
        <<(5 :> 2) \sqsubseteq B, (6 :> 2) \sqsubseteq B, IsABag(B), IsABag(<<0>>)>> --> <<TRUE, FALSE, TRUE, FALSE>>
        IsABag(TRUE) --> FALSE
        <<SubBag(5 :> 2), FoldBag(+, 0, B)>> --> <<{<<>>, (5 :> 1), (5 :> 2)}, 16>>",
    );
}

#[test]
fn folds_take_their_items_in_order() {
    table(
        "EXTENDS SequencesExt, FiniteSetsExt, Functions  Snoc2(e, s) == Append(s, e)",
        r"
        <<FoldSet(Snoc2, <<>>, {2, 1}), FoldFunction(Snoc2, <<>>, <<7, 5>>)>> --> <<<<1, 2>>, <<7, 5>>>>
        <<FoldLeft(Append, <<>>, <<7, 5>>), FoldRight(Snoc2, <<7, 5>>, <<>>)>> --> <<<<7, 5>>, <<5, 7>>>>
        <<FoldRightDomain(Snoc2, <<7, 5>>, <<>>), FoldFunctionOnSet(+, 0, <<7, 5>>, {2})>> --> <<<<2, 1>>, 5>>
        <<kSubset(2, 1..3), kSubset(-1, {1}), Quantify(1..9, LAMBDA n : n > 6)>> --> <<{{1, 2}, {1, 3}, {2, 3}}, {}, 3>>
        <<IsInjective(<<1, 1>>), AntiFunction(<<8, 9>>)>> --> <<FALSE, (8 :> 1 @@ 9 :> 2)>>",
    );
}

#[test]
fn sequences() {
    table(
        "EXTENDS SequencesExt  Odd(n) == n % 2 = 1",
        r#"
        <<SetToSeq({2, 1}), SetToSeqs({5, 6}), Contains(<<1>>, 2)>> --> <<<<1, 2>>, {<<5, 6>>, <<6, 5>>}, FALSE>>
        <<IsPrefix("a", "ab"), IsPrefix(<<1, 2>>, <<1>>), LongestCommonPrefix({"abc", "abd", "ab"})>> --> <<TRUE, FALSE, "ab">>
        <<RemoveFirst(<<1, 2, 1>>, 1), RemoveFirstMatch(<<2, 3, 5>>, Odd)>> --> <<<<2, 1>>, <<2, 5>>>>
        <<ReplaceAllSubSeqs("x", "aa", "aaabaa"), ReplaceAllSubSeqs("-", "", "ab")>> --> <<"xabx", "-a-b">>
        ReplaceFirstSubSeq(<<9>>, <<1>>, <<2, 1, 1>>) --> <<2, 9, 1>>
        <<SelectInSeq(<<2, 3, 5>>, Odd), SelectLastInSeq(<<2, 3, 5>>, Odd), SelectInSubSeq(<<1, 2, 3>>, 2, 3, Odd)>> --> <<2, 3, 3>>
        <<Suffixes(<<1, 2>>), AllSubSeqs(<<1, 1>>)>> --> <<{<<>>, <<2>>, <<1, 2>>}, {<<>>, <<1>>, <<1, 1>>}>>"#,
    );
}

#[test]
fn numbers() {
    table(
        "EXTENDS Bitwise, Combinatorics, DyadicRationals, Statistics, IOUtils",
        r#"
        <<12 & 10, 12 | 10, 12 ^^ 10, Not(5), Not(0), shiftR(12, 2)>> --> <<8, 14, 6, 2, 0, 3>>
        <<choose(60, 30), choose(2, 3), factorial[20], atoi("-12")>> --> <<118264581564861424, 0, 2432902008176640000, -12>>
        Add(Half(One), Half(One)) = One --> TRUE
        <<ChiSquare(<<1, 1>>, <<59, 41>>, "0.05"), ChiSquare(<<1, 1>>, <<60, 40>>, "0.05")>> --> <<TRUE, FALSE>>
        <<ChiSquare(<<1, 1, 1>>, <<17, 7, 6>>, "0.024"), ChiSquare(<<1, 1, 1>>, <<17, 7, 6>>, "0.025")>> --> <<TRUE, FALSE>>"#,
    );
}

#[test]
fn graphs() {
    table(
        "EXTENDS Graphs  G == [node |-> 1..3, edge |-> {<<1, 2>>, <<2, 1>>, <<2, 3>>}]",
        r"
        <<AreConnectedIn(1, 3, G), AreConnectedIn(3, 1, G), IsStronglyConnected(G)>> --> <<TRUE, FALSE, FALSE>>
        SimplePath(G) --> {<<1>>, <<2>>, <<3>>, <<1, 2>>, <<2, 1>>, <<2, 3>>, <<1, 2, 3>>}",
    );
    table(
        "EXTENDS UndirectedGraphs  G == [node |-> 1..3, edge |-> {{1, 3}, {2}}]",
        r"
        <<ConnectedComponents(G), AreConnectedIn(3, 1, G)>> --> <<{{2}, {1, 3}}, TRUE>>",
    );
    table(
        "EXTENDS VectorClocks  Sorted(log) == CausalOrder(log, LAMBDA e : e[2], LAMBDA e : e[1], LAMBDA c : DOMAIN c)",
        r"
        Sorted(<<<<1, <<1, 1>>>>, <<2, <<0, 1>>>>>>) --> <<<<2, <<0, 1>>>>, <<1, <<1, 1>>>>>>",
    );
}

#[test]
fn json_and_pictures() {
    table(
        "EXTENDS SVG",
        r#"
        ToJson([a |-> <<{1}, 0 :> TRUE>>]) --> "{\"a\":[[1],{\"0\":true}]}"
        SVGElemToString(SVGElem("g", [a_b |-> "1"], <<>>, "<<1>>")) --> "<g a-b='1'>&lt;&lt;1&gt;&gt;</g>"
        NodeOfRingNetwork(10, 10, 5, 0, 4) = [x |-> 15, y |-> 10] --> TRUE
        NodesOfDirectedMultiGraph(1..2, {<<2, 1>>}, [view_width |-> 8, view_height |-> 8])[2] = [x |-> 4, y |-> 2] --> TRUE"#,
    );
}

#[test]
fn a_bag_may_keep_an_element_without_copies() {
    table(
        "EXTENDS Bags",
        r"BagIn(1, <<0>>) --> FALSE
          <<0, 2>> (-) <<0, 1>> --> (2 :> 1)
          <<0>> \sqsubseteq <<>> --> TRUE",
    );
}
