//! Library operators that the evaluator implements itself.

/// Declares [`Native`] from rows of `Variant = "Module" "Name" purity`.
macro_rules! natives {
    ($($variant:ident = $module:literal $name:literal $purity:ident,)*) => {
        /// A library operator. Its operands are values, or `Kind::Lambda` where it takes an operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Native { $($variant,)* }

        const NATIVES: &[(Native, &str, &str, Purity)] = &[$((Native::$variant, $module, $name, Purity::$purity),)*];
    };
}

#[derive(Clone, Copy, PartialEq)]
enum Purity {
    Pure,
    /// Draws, prints, reads or writes. A constant definition that uses it is still evaluated only once.
    Effect,
    /// Has an effect, and is never constant.
    Varying,
}

natives! {
    // An evaluation error, whose message joins the operands: strings as they are, other values printed.
    Fail = "" "Fail" Pure,

    SelectSeq = "Sequences" "SelectSeq" Pure,

    Any = "TLC" "Any" Pure,
    Assert = "TLC" "Assert" Pure,
    JavaTime = "TLC" "JavaTime" Effect,
    Permutations = "TLC" "Permutations" Pure,
    Print = "TLC" "Print" Effect,
    PrintT = "TLC" "PrintT" Effect,
    RandomElement = "TLC" "RandomElement" Effect,
    SortSeq = "TLC" "SortSeq" Pure,
    TlcGet = "TLC" "TLCGet" Varying,
    TlcSet = "TLC" "TLCSet" Effect,
    ToString = "TLC" "ToString" Pure,

    AssertError = "TLCExt" "AssertError" Effect,
    CounterExample = "TLCExt" "CounterExample" Varying,
    TlcEvalDefinition = "TLCExt" "TLCEvalDefinition" Varying,
    TlcFingerprint = "TLCExt" "TLCFP" Pure,
    TlcGetOrDefault = "TLCExt" "TLCGetOrDefault" Varying,
    TlcModelValue = "TLCExt" "TLCModelValue" Pure,
    ToTrace = "TLCExt" "ToTrace" Pure,
    Trace = "TLCExt" "Trace" Varying,

    Infinity = "Reals" "Infinity" Pure,
    RealDivide = "Reals" "/" Pure,

    BagAdd = "Bags" "\\oplus" Pure,
    BagCardinality = "Bags" "BagCardinality" Pure,
    BagOfAll = "Bags" "BagOfAll" Pure,
    BagSubtract = "Bags" "\\ominus" Pure,
    BagUnion = "Bags" "BagUnion" Pure,
    IsABag = "Bags" "IsABag" Pure,
    IsSubBag = "Bags" "\\sqsubseteq" Pure,
    SubBag = "Bags" "SubBag" Pure,

    RandomSetOfSubsets = "Randomization" "RandomSetOfSubsets" Effect,
    RandomSubset = "Randomization" "RandomSubset" Effect,
    RandomSubsetSet = "Randomization" "RandomSubsetSet" Effect,

    JsonDeserialize = "Json" "JsonDeserialize" Effect,
    JsonSerialize = "Json" "JsonSerialize" Effect,
    NdJsonDeserialize = "Json" "ndJsonDeserialize" Effect,
    NdJsonSerialize = "Json" "ndJsonSerialize" Effect,
    ToJson = "Json" "ToJson" Pure,
    ToJsonArray = "Json" "ToJsonArray" Pure,
    ToJsonObject = "Json" "ToJsonObject" Pure,
    HaveSameJson = "_Flags" "HaveSameJson" Pure,

    FoldBag = "BagsExt" "FoldBag" Pure,

    BitAnd = "Bitwise" "And" Pure,
    BitNot = "Bitwise" "Not" Pure,
    BitOr = "Bitwise" "Or" Pure,
    BitXor = "Bitwise" "Xor" Pure,
    ShiftRight = "Bitwise" "shiftR" Pure,

    Binomial = "Combinatorics" "choose" Pure,
    Factorial = "Combinatorics" "factorial" Pure,

    CsvRead = "CSV" "CSVRead" Effect,
    CsvRecords = "CSV" "CSVRecords" Effect,
    CsvWrite = "CSV" "CSVWrite" Effect,
    CsvWriteRecord = "CSV" "CSVWriteRecord" Effect,

    ReduceFraction = "DyadicRationals" "Reduce" Pure,

    FoldSet = "FiniteSetsExt" "FoldSet" Pure,
    KSubset = "FiniteSetsExt" "kSubset" Pure,
    Quantify = "FiniteSetsExt" "Quantify" Pure,

    AntiFunction = "Functions" "AntiFunction" Pure,
    FoldFunction = "Functions" "FoldFunction" Pure,
    FoldFunctionOnSet = "Functions" "FoldFunctionOnSet" Pure,
    IsInjective = "Functions" "IsInjective" Pure,

    AreConnectedIn = "Graphs" "AreConnectedIn" Pure,
    IsStronglyConnected = "Graphs" "IsStronglyConnected" Pure,
    SimplePath = "Graphs" "SimplePath" Pure,

    ConnectedComponents = "UndirectedGraphs" "ConnectedComponents" Pure,
    UndirectedAreConnectedIn = "UndirectedGraphs" "AreConnectedIn" Pure,
    UndirectedSimplePath = "UndirectedGraphs" "SimplePath" Pure,

    DotDiGraph = "GraphViz" "DotDiGraph" Pure,

    Atoi = "IOUtils" "atoi" Pure,
    Deserialize = "IOUtils" "Deserialize" Effect,
    IoDeserialize = "IOUtils" "IODeserialize" Effect,
    IoEnv = "IOUtils" "IOEnv" Effect,
    IoEnvExec = "IOUtils" "IOEnvExec" Varying,
    IoEnvExecTemplate = "IOUtils" "IOEnvExecTemplate" Varying,
    IoExec = "IOUtils" "IOExec" Varying,
    IoExecTemplate = "IOUtils" "IOExecTemplate" Varying,
    IoSerialize = "IOUtils" "IOSerialize" Effect,
    Serialize = "IOUtils" "Serialize" Effect,

    AllSubSeqs = "SequencesExt" "AllSubSeqs" Pure,
    Contains = "SequencesExt" "Contains" Pure,
    FoldLeft = "SequencesExt" "FoldLeft" Pure,
    FoldLeftDomain = "SequencesExt" "FoldLeftDomain" Pure,
    FoldRight = "SequencesExt" "FoldRight" Pure,
    FoldRightDomain = "SequencesExt" "FoldRightDomain" Pure,
    FoldSeq = "SequencesExt" "FoldSeq" Pure,
    IsPrefix = "SequencesExt" "IsPrefix" Pure,
    LongestCommonPrefix = "SequencesExt" "LongestCommonPrefix" Pure,
    RemoveFirst = "SequencesExt" "RemoveFirst" Pure,
    RemoveFirstMatch = "SequencesExt" "RemoveFirstMatch" Pure,
    ReplaceAllSubSeqs = "SequencesExt" "ReplaceAllSubSeqs" Pure,
    ReplaceFirstSubSeq = "SequencesExt" "ReplaceFirstSubSeq" Pure,
    SelectInSeq = "SequencesExt" "SelectInSeq" Pure,
    SelectInSubSeq = "SequencesExt" "SelectInSubSeq" Pure,
    SelectLastInSeq = "SequencesExt" "SelectLastInSeq" Pure,
    SelectLastInSubSeq = "SequencesExt" "SelectLastInSubSeq" Pure,
    SetToSeq = "SequencesExt" "SetToSeq" Pure,
    SetToSeqs = "SequencesExt" "SetToSeqs" Pure,
    Suffixes = "SequencesExt" "Suffixes" Pure,

    ChiSquare = "Statistics" "ChiSquare" Pure,

    NodeOfRingNetwork = "SVG" "NodeOfRingNetwork" Pure,
    NodesOfDirectedMultiGraph = "SVG" "NodesOfDirectedMultiGraph" Pure,
    PointOnLine = "SVG" "PointOnLine" Pure,
    SvgElemToString = "SVG" "SVGElemToString" Pure,

    CausalOrder = "VectorClocks" "CausalOrder" Pure,
}

impl Native {
    /// The native that replaces the definition of `name` in the library module `module`.
    pub fn find(module: &str, name: &str) -> Option<Native> {
        let name = match name {
            "(+)" => "\\oplus",
            "(-)" => "\\ominus",
            other => other,
        };
        NATIVES.iter().find(|row| row.1 == module && row.2 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        NATIVES[self as usize].2
    }

    /// Whether a call that succeeds depends on its operands alone and does nothing else, so that it may be cached.
    pub fn is_pure(self) -> bool {
        NATIVES[self as usize].3 == Purity::Pure
    }

    /// Whether it must be evaluated anew in each state, even with constant operands.
    pub fn is_varying(self) -> bool {
        NATIVES[self as usize].3 == Purity::Varying
    }
}
