//! The results as a Markdown table. Each ratio is the peer's figure over throng's.

use std::fmt;

use crate::measure::Usage;
use crate::tool::Answer;

pub const HEADER: &str = "\
| Case | Answer | Wall s | Peer | Ratio | CPU s | Peer | Ratio | Peak MiB | Peer | Ratio |
| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |";

/// In each pair, throng comes first.
pub struct Row {
    pub title: String,
    pub answers: [Answer; 2],
    pub usages: [Usage; 2],
}

impl Row {
    /// Scales throng's times, if both tools have made random steps, to the number that the peer has made.
    pub fn for_the_same_steps(mut self) -> Row {
        if let [Answer::Walked(ours), Answer::Walked(theirs)] = self.answers {
            self.usages[0].wall_seconds *= theirs as f64 / ours as f64;
            self.usages[0].cpu_seconds *= theirs as f64 / ours as f64;
            self.answers[0] = self.answers[1];
        }
        self
    }

    fn is_answered(&self) -> bool {
        !self.answers.contains(&Answer::None)
    }

    pub fn disagrees(&self) -> bool {
        self.is_answered() && self.answers[0] != self.answers[1]
    }

    /// Two errors need not be the same error, so their times say nothing.
    fn is_comparable(&self) -> bool {
        self.is_answered() && !self.disagrees() && self.answers[0] != Answer::Error
    }

    fn figures(&self) -> [[f64; 2]; 3] {
        let of = |figure: fn(Usage) -> f64| self.usages.map(figure);
        [of(|usage| usage.wall_seconds), of(|usage| usage.cpu_seconds), of(|usage| usage.peak_bytes / 1048576.0)]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [ours, theirs] = self.answers;
        write!(f, "| {} | ", self.title)?;
        if ours == theirs {
            write!(f, "{ours} |")?;
        } else {
            write!(f, "{}{ours}; peer: {theirs} |", if self.disagrees() { "**DISAGREE** " } else { "" })?;
        }
        for figure @ [ours, theirs] in self.figures() {
            let ratio = if self.is_comparable() { rounded(ratio(figure)) } else { String::new() };
            write!(f, " {} | {} | {ratio} |", rounded(ours), rounded(theirs))?;
        }
        Ok(())
    }
}

/// The geometric mean and the least of each ratio, over the rows where both tools gave the same verdict.
pub fn footer(rows: &[Row]) -> String {
    let compared: Vec<_> = rows.iter().filter(|row| row.is_comparable()).map(|row| row.figures().map(ratio)).collect();
    if compared.is_empty() {
        return "\nNo row can be compared.".into();
    }
    let line = |title: &str, summarise: fn(Vec<f64>) -> f64| {
        let cell =
            |column: usize| format!(" | | {} |", rounded(summarise(compared.iter().map(|row| row[column]).collect())));
        format!("| **{title}** | {} of {} rows |{}", compared.len(), rows.len(), [0, 1, 2].map(cell).concat())
    };
    let mean = line("Geometric mean", |all| (all.iter().map(|ratio| ratio.ln()).sum::<f64>() / all.len() as f64).exp());
    mean + "\n" + &line("Worst", |all| all.into_iter().fold(f64::INFINITY, f64::min))
}

/// The system may round a very short run's CPU time down to nothing.
fn ratio([ours, theirs]: [f64; 2]) -> f64 {
    theirs.max(1e-3) / ours.max(1e-3)
}

/// Three significant digits, and at most three decimals.
fn rounded(figure: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&bound| figure < bound).count();
    format!("{figure:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(answers: [Answer; 2], peer_seconds: f64) -> Row {
        let usage = |seconds| Usage { wall_seconds: seconds, cpu_seconds: 2.0 * seconds, peak_bytes: 1048576.0 };
        Row { title: "m".into(), answers, usages: [usage(1.0), usage(peer_seconds)] }
    }

    #[test]
    fn only_rows_that_agree_count() {
        let rows = [
            row([Answer::Violated; 2], 4.0),
            row([Answer::Holds(Some(7)); 2], 100.0),
            row([Answer::Holds(Some(7)), Answer::Holds(Some(8))], 1e6),
            row([Answer::Holds(None), Answer::None], 1e6),
        ];
        assert_eq!(rows.each_ref().map(Row::disagrees), [false, false, true, false]);
        let expected = "| **Geometric mean** | 2 of 4 rows | | | 20.0 | | | 20.0 | | | 1.00 |\n\
                        | **Worst** | 2 of 4 rows | | | 4.00 | | | 4.00 | | | 1.00 |";
        assert_eq!(footer(&rows), expected);
    }
}
