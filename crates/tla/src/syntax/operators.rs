//! The prefix, infix and postfix operators: spellings and precedence ranges.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Prefix,
    /// Infix, and `a op b op c` needs parentheses.
    Infix,
    /// Infix, and groups to the left.
    Left,
    Postfix,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Operator {
    /// The first is the name that all of them stand for.
    pub spellings: &'static [&'static str],
    pub fixity: Fixity,
    pub low: u8,
    pub high: u8,
}

/// Which of two operators takes the operand between them.
#[derive(PartialEq, Eq)]
pub enum Grouping {
    Left,
    Right,
    Ambiguous,
}

impl Operator {
    pub fn named(name: &str) -> Option<&'static Operator> {
        OPERATORS.iter().find(|operator| operator.name() == name)
    }

    pub fn name(&self) -> &'static str {
        self.spellings[0]
    }

    pub fn is_infix(&self) -> bool {
        matches!(self.fixity, Fixity::Infix | Fixity::Left)
    }

    pub fn before(&self, right: &Operator) -> Grouping {
        if self.high < right.low {
            Grouping::Right
        } else if self.low > right.high || (self.fixity == Fixity::Left && self == right) {
            Grouping::Left
        } else {
            Grouping::Ambiguous
        }
    }
}

macro_rules! operators {
    ($($fixity:ident $low:literal $high:literal: $([$($spelling:literal)+])+;)*) => {
        pub static OPERATORS: &[Operator] = &[$($(
            Operator { spellings: &[$($spelling),+], fixity: Fixity::$fixity, low: $low, high: $high },
        )+)*];
    };
}

operators! {
    Prefix 4 4: ["~" "\\lnot" "\\neg" "¬"];
    Prefix 4 15: ["[]" "□"] ["<>" "◇"] ["ENABLED"] ["UNCHANGED"];
    Prefix 10 13: ["SUBSET"] ["UNION"] ["DOMAIN"];
    Prefix 12 12: ["-."];
    Postfix 15 15: ["'"] ["^+" "⁺"] ["^*"] ["^#"];
    Infix 1 1: ["=>" "⇒"];
    Infix 2 2: ["<=>" "\\equiv" "≡" "⇔"] ["~>" "↝"] ["-+->" "⇸"];
    Left 3 3: ["/\\" "∧"] ["\\/" "∨"];
    Infix 5 5: ["="] ["#" "/=" "≠"] ["\\in" "∈"] ["\\notin" "∉"] ["<"] [">"] ["<=" "=<" "\\leq" "≤"] [">=" "\\geq" "≥"]
        ["\\subseteq" "⊆"] ["\\subset" "⊂"] ["\\supseteq" "⊇"] ["\\supset" "⊃"]
        ["\\sqsubseteq" "⊑"] ["\\sqsubset" "⊏"] ["\\sqsupseteq" "⊒"] ["\\sqsupset" "⊐"]
        ["\\prec" "≺"] ["\\preceq" "⪯"] ["\\succ" "≻"] ["\\succeq" "⪰"] ["\\ll" "≪"] ["\\gg" "≫"]
        ["\\sim" "∼"] ["\\simeq" "≃"] ["\\approx" "≈"] ["\\asymp" "≍"] ["\\cong" "≅"] ["\\doteq" "≐"] ["\\propto" "∝"]
        ["|-" "⊢"] ["|=" "⊨"] ["-|" "⊣"] ["=|" "⫤"] [":=" "≔"] ["::=" "⩴"];
    Left 5 14: ["\\cdot" "⋅"];
    Left 6 6: ["@@"];
    Infix 7 7: [":>"] ["<:"];
    Infix 8 8: ["\\"];
    Left 8 8: ["\\cap" "\\intersect" "∩"] ["\\cup" "\\union" "∪"];
    Infix 9 9: [".." "‥"] ["..." "…"];
    Infix 9 13: ["!!" "‼"];
    Left 9 13: ["##"] ["$"] ["$$"] ["??" "⁇"] ["\\sqcap" "⊓"] ["\\sqcup" "⊔"] ["\\uplus" "⊎"];
    Infix 9 14: ["\\wr" "≀"];
    Left 10 10: ["+"] ["++"] ["\\oplus" "(+)" "⊕"];
    Infix 10 11: ["%"];
    Left 10 11: ["%%"] ["|"] ["||" "‖"];
    Left 10 13: ["\\X" "\\times" "×"];
    Left 11 11: ["-"] ["--"] ["\\ominus" "(-)" "⊖"];
    Infix 13 13: ["/"] ["//"] ["\\div" "÷"] ["(/)" "\\oslash" "⊘"];
    Left 13 13: ["*"] ["**"] ["&"] ["&&"] ["\\o" "\\circ" "∘"] ["(.)" "\\odot" "⊙"] ["(\\X)" "\\otimes" "⊗"]
        ["\\star" "⋆"] ["\\bigcirc" "◯"] ["\\bullet" "●"];
    Infix 14 14: ["^"] ["^^"];
}

/// Spellings of `/\` and `\/` that never start an item of a bulleted list.
pub const WORDY_JUNCTIONS: [(&str, &str); 2] = [("\\land", "/\\"), ("\\lor", "\\/")];
