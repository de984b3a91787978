//! `prove` against `check`, on generated models and on their mutants.

use fastrand::Rng;
use throng_model::Verdict;

use super::{check, prove, steps};

const SEEDS: std::ops::Range<u64> = 0..60;

const DECLARATIONS: &str = "type t = A | B | C  var G : t  var F : bool  var P : proc  var N : int  array S[proc] : t
    init (p) { S[p] = A && G = A && F = False && N = 0 }\n";

/// A transition's parameters, the conjuncts of its guard, and its updates.
type Transition = (&'static str, Vec<String>, Vec<String>);

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, options: &[&str]) -> String {
        let option = options[self.0.usize(..options.len())];
        option.chars().map(|c| if c == '$' { ['A', 'B', 'C'][self.0.usize(..3)] } else { c }).collect()
    }

    /// A comparison about the process `p`, and perhaps `q`.
    fn literal(&mut self, p: &str, q: Option<&str>) -> String {
        let one = [
            "S[p] = $",
            "S[p] = $",
            "S[p] <> $",
            "G = $",
            "G <> $",
            "F = True",
            "F = False",
            "P = p",
            "P <> p",
            "S[p] = G",
            "N = 1",
            "N < 1",
        ];
        let two = ["S[q] = $", "S[q] <> $", "S[q] = S[p]", "p < q", "P = q"];
        let text = if q.is_some() && self.0.bool() { self.pick(&two) } else { self.pick(&one) };
        text.chars()
            .map(|c| {
                if c == 'p' {
                    p.into()
                } else if c == 'q' {
                    q.unwrap_or(p).into()
                } else {
                    c.to_string()
                }
            })
            .collect()
    }

    fn transition(&mut self) -> Transition {
        let other = (self.0.u8(..4) == 0).then_some("y");
        let mut guard = vec![self.pick(&["S[x] = $"])];
        guard.extend((0..self.0.usize(..3)).map(|_| self.literal("x", other)));
        if self.0.u8(..3) == 0 {
            let quantifier = self.pick(&["forall_other", "forall_other", "forall", "exists_other"]);
            let body = [self.literal("j", Some("x")), self.pick(&["S[j] = $", "S[j] <> $"])];
            guard.push(format!("({quantifier} j. {})", body[self.0.usize(..2)..].join(" || ")));
        }
        let broadcast =
            self.pick(&["S[j] := case | j = x : $ | @ : $ | _ : S[j]"]).replace('@', &self.literal("j", Some("x")));
        let mut updates =
            vec![if self.0.u8(..4) == 0 { broadcast } else { self.pick(&["S[x] := $", "S[x] := $", "S[x] := G"]) }];
        let globals: [&[&str]; 4] = [
            &["G := $", "G := S[x]", "G := ?"],
            &["F := True", "F := False"],
            &["P := x", "P := x", "P := ?"],
            &["N := 0", "N := case | N < 2 : N + 1 | _ : N"],
        ];
        for options in globals {
            updates.extend((self.0.u8(..4) == 0).then(|| self.pick(options)));
        }
        (if other.is_some() { "x y" } else { "x" }, guard, updates)
    }
}

fn text(bad: &str, transitions: &[Transition]) -> String {
    let transition = |(parameters, guard, updates): &Transition| {
        format!("transition t ({parameters}) requires {{ {} }} {{ {} }}\n", guard.join(" && "), updates.join("; "))
    };
    format!("{DECLARATIONS}unsafe (x y) {{ {bad} }}\n{}", transitions.iter().map(transition).collect::<String>())
}

/// The verdict of `prove`, once the instances agree with it.
fn compare(text: &str) -> Verdict {
    let proved = prove(text);
    let smallest = (proved.verdict == Verdict::Violated).then(|| super::failure(&proved)).flatten();
    for procs in 2..=4 {
        let checked = check(text, procs);
        assert!(matches!(checked.verdict, Verdict::Holds | Verdict::Violated), "{checked:?}\n{text}");
        // With its one outside value an instance has fewer runs, never more.
        if let Some(steps) = steps(&checked) {
            assert!(
                smallest.is_some_and(|smallest| smallest <= (procs, steps)),
                "{smallest:?} {procs} {steps}\n{text}"
            );
            break;
        }
    }
    proved.verdict
}

#[test]
fn prove_never_misses_what_check_finds() {
    let (mut safe, mut broken) = (0, 0);
    for seed in SEEDS {
        let mut generator = Generator(Rng::with_seed(seed));
        let mut transitions = Vec::from_iter((0..generator.0.usize(4..9)).map(|_| generator.transition()));
        transitions[0].1[0] = "S[x] = A".into();
        let bad = format!(
            "{} && {}",
            generator.pick(&["S[x] = C && S[y] <> A", "S[x] = B && S[y] = $"]),
            generator.literal("x", Some("y"))
        );
        if compare(&text(&bad, &transitions)) != Verdict::Holds {
            continue;
        }
        safe += 1;
        for _ in 0..2 {
            let mut mutant = transitions.clone();
            let guard = &mut mutant[generator.0.usize(..transitions.len())].1;
            let dropped = generator.0.usize(..guard.len());
            guard[dropped] = "true".into();
            broken += usize::from(compare(&text(&bad, &mutant)) == Verdict::Violated);
        }
    }
    assert!(safe > 10 && broken > 2, "the generator has become too tame: {safe} safe models, {broken} broken mutants");
}
