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
    Effect,
}

natives! {
    // An evaluation error, whose message joins the operands: strings as they are, other values printed.
    Fail = "" "Fail" Pure,
    SelectSeq = "Sequences" "SelectSeq" Pure,
    Assert = "TLC" "Assert" Pure,
    Permutations = "TLC" "Permutations" Pure,
    Print = "TLC" "Print" Effect,
    PrintT = "TLC" "PrintT" Effect,
    RandomElement = "TLC" "RandomElement" Effect,
    SortSeq = "TLC" "SortSeq" Pure,
    TlcGet = "TLC" "TLCGet" Effect,
    TlcSet = "TLC" "TLCSet" Effect,
    ToString = "TLC" "ToString" Pure,
}

impl Native {
    /// The native that replaces the definition of `name` in the library module `module`.
    pub fn find(module: &str, name: &str) -> Option<Native> {
        NATIVES.iter().find(|row| row.1 == module && row.2 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        NATIVES[self as usize].2
    }

    /// Whether a call that succeeds depends on its operands alone and does nothing else, so that it may be cached.
    pub fn is_pure(self) -> bool {
        NATIVES[self as usize].3 == Purity::Pure
    }
}
