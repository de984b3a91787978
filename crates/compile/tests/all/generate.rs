//! Writes random expressions and small specs. They are mostly well typed, so that errors are not all that is tested.

use fastrand::Rng;

/// The variable of each type; a placeholder in a template is `$` and the type's letter.
const VARIABLES: [(char, &str); 9] = [
    ('I', "i"),
    ('B', "flag"),
    ('S', "s"),
    ('Q', "q"),
    ('F', "f"),
    ('R', "r"),
    ('M', "who"),
    ('G', "grid"),
    ('P', "pool"),
];

/// For each type, its literals and its compound forms. `#` is a fresh name, and `$X#` has that name in scope.
fn forms(kind: char) -> (&'static [&'static str], &'static [&'static str]) {
    match kind {
        'I' => (
            &["0", "1", "2", "3", "1", "2", "(-1)", "1073741823"],
            &[
                "($I + $I)",
                "($I - $I)",
                "($I * $I)",
                "($I \\div 2)",
                "($I % 3)",
                "(4 % $I)",
                "Cardinality($S)",
                "Len($Q)",
                "$F[$K]",
                "$F[$K]",
                "$F[$I]",
                "$R.n",
                "$G[$K][$K]",
                "Head($Q \\o <<1>>)",
                "Total($S)",
                "Twice($I)",
                "(-$I)",
                "(CHOOSE # \\in $S \\cup {9} : # = 9 \\/ $B#)",
                "(LET # == $I IN $I#)",
                "FoldSet(LAMBDA #, #t : $I# + #t, 0, $S)",
                "(LET #f[# \\in 0..3] == IF # = 0 THEN $I ELSE #f[# - 1] + $I# IN #f[$K])",
                "Cardinality($P)",
                "FoldLeft(LAMBDA #t, # : 2 * #t + #, $I, $Q)",
                "Map(LAMBDA # : $I#, $I)",
                "FoldFunction(+, 0, $F)",
                "FoldRight(LAMBDA #, #t : 2 * #t + #, $Q, $I)",
                "FoldSeq(LAMBDA #, #t : 2 * #t + #, $I, $Q)",
                "Quantify($S, LAMBDA # : $B#)",
                "(($I & $I) | ($I ^^ $I))",
                "(LET RECURSIVE #f(_) #f(#) == IF # <= 0 THEN $I ELSE $I# + #f(# - 1) IN #f($K))",
            ],
        ),
        'K' => (&["1", "2", "3"], &["(1 + ($I % 3))", "1", "2"]),
        'B' => (
            &["TRUE", "FALSE", "TRUE"],
            &[
                "($I = $I)",
                "($I < $I)",
                "($I >= $I)",
                "($I # $I)",
                "($B /\\ $B)",
                "($B \\/ $B)",
                "($B => $B)",
                "(~$B)",
                "($B <=> $B)",
                "($I \\in $S)",
                "($I \\notin $S)",
                "($S \\subseteq $S)",
                "($S = $S)",
                "($Q = $Q)",
                "($F = $F)",
                "($R = $R)",
                "($M = $M)",
                "($G = $G)",
                "(\\A # \\in $S : $B#)",
                "(\\E # \\in $S : $B#)",
                "($R \\in $P)",
                "(\\E # \\in $S, #t \\in $S : # > #t \\/ $B#)",
                "(\\A <<#, #t>> \\in $S \\X {1, 2} : # < #t \\/ $B#)",
                "($F \\in [1..3 -> $S])",
                "($F \\in [1..3 -> Nat])",
                "($S \\in SUBSET $S)",
                "($Q \\in Seq(0..2))",
                "($M \\in 1..2)",
                "($R \\in [n : Nat, kind : {\"x\", \"y\"}])",
                "($F \\in [1..3 -> {# \\in Nat : # > 0}])",
                "($M \\in {a, b})",
                "($I \\in {# \\in Int : $B#})",
                "(\\E # \\in $P : #.kind = \"x\" /\\ #.n = $I)",
                "($P \\subseteq [n : 0..2, kind : STRING])",
            ],
        ),
        'S' => (
            &["{}", "{1}", "{0, 2}", "(1..3)"],
            &[
                "($S \\cup $S)",
                "($S \\cap $S)",
                "($S \\ $S)",
                "{$I}",
                "{$I, $I}",
                "($K..$K)",
                "{# \\in $S : $B#}",
                "{$I# : # \\in $S}",
                "(DOMAIN $Q)",
                "(UNION {$S# : # \\in $S})",
                "{# + #t : # \\in $S, #t \\in $S}",
                "{#.n : # \\in $P}",
            ],
        ),
        'Q' => (
            &["<<>>", "<<1>>", "<<2, 0>>"],
            &[
                "Append($Q, $I)",
                "Tail(Append($Q, 0))",
                "Tail($Q)",
                "($Q \\o $Q)",
                "<<$I, $I>>",
                "SubSeq($Q, 1, Len($Q) - 1)",
                "SelectSeq($Q, LAMBDA # : $B#)",
                "[$Q EXCEPT ![$K] = $I]",
                "SortSeq($Q, LAMBDA #, #t : # < #t)",
                "SetToSeq($S)",
            ],
        ),
        'F' => (
            &["<<0, 1, 2>>", "[k \\in 1..3 |-> 0]"],
            &[
                "[# \\in 1..3 |-> $I#]",
                "[$F EXCEPT ![$K] = $I]",
                "[$F EXCEPT ![$K] = @ + 1, ![$I] = $I]",
                "(($K :> $I) @@ $F)",
                "$G[$K]",
            ],
        ),
        'R' => (
            &["[n |-> 0, kind |-> \"x\"]", "[kind |-> \"y\", n |-> 1]"],
            &[
                "[n |-> $I, kind |-> IF $B THEN \"x\" ELSE \"y\"]",
                "[$R EXCEPT !.n = $I]",
                "[$R EXCEPT !.kind = \"y\", !.n = @ + $I]",
            ],
        ),
        'M' => (&["a", "b", "nil"], &["(CHOOSE # \\in {a, b} : # # $M)", "(IF $B THEN nil ELSE $I)"]),
        'G' => (
            &["[j \\in 1..3 |-> [k \\in 1..3 |-> 0]]"],
            &["[$G EXCEPT ![$K][$K] = $I]", "[$G EXCEPT ![$K] = $F]", "[# \\in 1..3 |-> $F#]"],
        ),
        _ => (&["{}"], &["($P \\cup {$R})", "($P \\ {$R})", "{# \\in $P : #.n > $I}", "[n : $S, kind : {\"x\"}]"]),
    }
}

pub struct Writer {
    random: Rng,
    /// The bound integers in scope.
    names: Vec<String>,
    fresh: usize,
    /// The variables that may be read, some with a prime.
    readable: Vec<(char, String)>,
}

impl Writer {
    pub fn new(seed: u64) -> Writer {
        Writer { random: Rng::with_seed(seed), names: Vec::new(), fresh: 0, readable: Vec::new() }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn expression(&mut self, mut kind: char, depth: u32) -> String {
        if self.random.u32(..300) == 0 {
            kind = self.pick(&VARIABLES).0;
        }
        let (literals, compounds) = forms(kind);
        if depth > 0 && self.random.u32(..5) > 0 {
            let choices = ["(IF $B THEN $? ELSE $?)", "(CASE $B -> $? [] $B -> $? [] OTHER -> $?)", "(CASE $B -> $?)"];
            let form = if self.random.u32(..8) == 0 {
                self.pick(&[&choices[..2], &choices[..]].concat())
            } else {
                self.pick(compounds)
            };
            return self.filled(&form.replace('?', &kind.to_string()), depth - 1);
        }
        let variables = self.readable.iter().filter(|variable| variable.0 == kind).map(|variable| &variable.1);
        let known: Vec<_> = variables.chain(self.names.iter().filter(|_| kind == 'I')).cloned().collect();
        match self.random.choice(known).filter(|_| self.random.u32(..4) > 0) {
            Some(name) => name,
            None => self.pick(literals).into(),
        }
    }

    fn filled(&mut self, form: &str, depth: u32) -> String {
        self.fresh += 1;
        let (name, mut text, mut rest) = (format!("x{}", self.fresh), String::new(), form);
        // A `#` between two operands is TLA+'s own.
        let named = |part: &str| part.replace("# # ", "# /= ").replace('#', &name);
        let form_binds = form.contains("\\in") || form.contains("LET") || form.contains("LAMBDA");
        while let Some((before, after)) = rest.split_once('$') {
            text += &if form_binds { named(before) } else { before.into() };
            let sees_name = after[1..].starts_with('#');
            self.names.extend(sees_name.then(|| name.clone()));
            text += &self.expression(after.as_bytes()[0] as char, depth);
            self.names.truncate(self.names.len() - usize::from(sees_name));
            rest = &after[1 + usize::from(sees_name)..];
        }
        text + &named(rest)
    }

    /// A formula that gives each of these variables a value.
    fn action(&mut self, variables: &[(char, &str)], prime: &str, depth: u32) -> String {
        let (readable, names) = (self.readable.len(), self.names.len());
        let text = match (self.random.u32(..if depth == 0 { 1 } else { 8 }), variables) {
            (1 | 2, _) => format!(
                "({} \\/ {})",
                self.action(variables, prime, depth - 1),
                self.action(variables, prime, depth - 1)
            ),
            (3, _) => format!("({} /\\ {})", self.expression('B', 2), self.action(variables, prime, depth - 1)),
            (4, _) => {
                let (condition, then) = (self.expression('B', 2), self.action(variables, prime, depth - 1));
                format!("(IF {condition} THEN {then} ELSE {})", self.action(variables, prime, depth - 1))
            }
            (5, _) => {
                self.fresh += 1;
                let (name, set) = (format!("x{}", self.fresh), self.expression('S', 1));
                self.names.push(name.clone());
                format!("(\\E {name} \\in {set} : {})", self.action(variables, prime, depth - 1))
            }
            (_, &[(kind, name)]) => match (self.random.u32(..6), kind) {
                (0, 'I') => format!("{name}{prime} \\in {}", self.expression('S', 1)),
                (0, 'S') => format!("{name}{prime} \\in SUBSET {}", self.pick(&["{1}", "{0, 2}"])),
                (0, 'F') => format!("{name}{prime} \\in [1..3 -> {}]", self.pick(&["{1}", "{0, 1}"])),
                (1 | 2, _) if !prime.is_empty() => format!("UNCHANGED {name}"),
                (3, _) => format!("Becomes({name}{prime}, {})", self.expression(kind, 2)),
                _ => format!("{name}{prime} = {}", self.expression(kind, 2)),
            },
            _ => {
                let (front, back) = variables.split_at(self.random.usize(1..variables.len()));
                let first = self.action(front, prime, depth.saturating_sub(1));
                self.readable.extend(front.iter().map(|(kind, name)| (*kind, format!("{name}{prime}"))));
                format!("({first} /\\ {})", self.action(back, prime, depth.saturating_sub(1)))
            }
        };
        self.readable.truncate(readable);
        self.names.truncate(names);
        text
    }

    pub fn module(&mut self) -> String {
        let mut variables = VARIABLES.to_vec();
        self.random.shuffle(&mut variables);
        variables.truncate(self.random.usize(2..=5));
        let names = variables.iter().map(|variable| variable.1).collect::<Vec<_>>().join(", ");
        let init = self.action(&variables, "", 1);
        self.readable = variables.iter().map(|(kind, name)| (*kind, name.to_string())).collect();
        let [first, second] = [3, 2].map(|depth| self.action(&variables, "'", depth));
        let [one, two] = [3, 4].map(|depth| self.expression('B', depth));
        self.readable.extend(variables.iter().map(|(kind, name)| (*kind, format!("{name}'"))));
        let step = self.expression('B', 3);
        format!(
            "---- MODULE Random ----
EXTENDS Integers, Sequences, FiniteSets, TLC, FiniteSetsExt, SequencesExt, Functions, Bitwise
CONSTANTS a, b, nil
VARIABLES {names}
RECURSIVE Total(_)
Total(S) == IF S = {{}} THEN 0 ELSE LET x == CHOOSE x \\in S : TRUE IN x + Total(S \\ {{x}})
Twice(x) == x + x
Map(Op(_), x) == Op(x) - Op(1)
Becomes(x, value) == x = value
Init == {init}
First == {first}
Second == {second}
Next == First \\/ Second
HoldsOne == {one}
HoldsTwo == {two}
HoldsEnabled == ENABLED <<Second>>_<<{names}>>
StepAny == {step}
StepFirst == [First]_<<{names}>>
===="
        )
    }
}
