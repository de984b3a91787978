//! Compares the eliminations with trying every value.

use throng_linear::{Conjunction, Constraint, Sum, Test};

fn holds(constraints: &[Constraint<usize>], point: [i64; 3]) -> bool {
    let at_point =
        |constraint: &Constraint<usize>| constraint.expand(|&atom| Sum::<usize>::number(point[atom]).unwrap());
    constraints.iter().all(|constraint| at_point(constraint).unwrap().truth().unwrap())
}

fn satisfied(all: &Conjunction<usize>, point: [i64; 3]) -> bool {
    !all.is_false() && holds(all.constraints(), point)
}

fn random_constraint(random: &mut fastrand::Rng) -> Constraint<usize> {
    let start = Sum::number(random.i64(-3..=3)).unwrap();
    let sum =
        (0..3).fold(start, |sum, atom| sum.plus(random.i64(-3..=3) * random.i64(0..2), &Sum::atom(atom)).unwrap());
    let tests = [Test::Zero, Test::MultipleOf(2), Test::MultipleOf(3)];
    Constraint::new(sum, tests.get(random.usize(0..10)).copied().unwrap_or(Test::AtMostZero))
}

#[test]
fn elimination_is_exact_and_a_shadow_is_implied() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let constraints: Vec<_> = (0..random.usize(1..5)).map(|_| random_constraint(&mut random)).collect();
        let all: Conjunction<usize> = constraints.iter().cloned().collect();
        let (exact, shadow) = (all.eliminate(&0).unwrap(), all.shadow(&0));
        for _ in 0..6 {
            let (y, z) = (random.i64(-3..=3), random.i64(-3..=3));
            let possible = (-40..=40).any(|x| holds(&constraints, [x, y, z]));
            assert_eq!(exact.iter().any(|one| satisfied(one, [0, y, z])), possible, "{constraints:?} at {y}, {z}");
            assert!(!possible || satisfied(&shadow, [0, y, z]), "{constraints:?} at {y}, {z}");
            assert_eq!(satisfied(&all, [1, y, z]), holds(&constraints, [1, y, z]), "{constraints:?}");
        }
    }
}

#[test]
fn overflow_is_reported() {
    let large = Sum::atom(0).times(i64::MAX).unwrap();
    assert_eq!(large.times(2), None);
    assert_eq!(Sum::<usize>::number(i64::MIN), None);
}
