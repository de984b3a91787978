//! The models to time: given by name, or as rows of a corpus's table.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::Result;

#[derive(Debug, Default, PartialEq)]
pub struct Case {
    /// The model and the configuration as they were given, for `--only`.
    pub name: String,
    pub model: PathBuf,
    pub config: Option<PathBuf>,
    pub features: Vec<String>,
    pub peer_options: Vec<String>,
    /// The CPU time that the table records for the peer, if the peer settled the row.
    pub recorded_seconds: Option<f64>,
}

impl Case {
    pub fn of_model(model: &Path, config: Option<&Path>) -> Case {
        let name = model.display().to_string();
        Case { name, model: model.to_owned(), config: config.map(Path::to_owned), ..Case::default() }
    }

    /// The rows of a tab-separated table with a header. Its paths are relative to `folder`.
    pub fn of_table(text: &str, folder: &Path) -> Result<Vec<Case>> {
        let mut lines = text.lines().filter(|line| !line.is_empty());
        let header = lines.next().unwrap_or_default();
        lines.map(|line| Case::of_row(&header.split('\t').zip(line.split('\t')).collect(), folder)).collect()
    }

    fn of_row(row: &HashMap<&str, &str>, folder: &Path) -> Result<Case> {
        let cell = |column| row.get(column).copied().filter(|cell| !cell.is_empty());
        let model = cell("model").ok_or("a row of the table has nothing in a column named `model`")?;
        let is_settled = !matches!(cell("verdict"), Some("open" | "unknown"));
        Ok(Case {
            name: cell("config").map_or(model.to_owned(), |config| format!("{model} {config}")),
            model: folder.join(model),
            config: cell("config").map(|config| folder.join(config)),
            features: cell("features").into_iter().flat_map(|list| list.split(',')).map(String::from).collect(),
            peer_options: cell("best_options").into_iter().flat_map(str::split_whitespace).map(String::from).collect(),
            recorded_seconds: cell("tlc_cpu_s")
                .or(cell("best_cpu_s"))
                .filter(|_| is_settled)
                .and_then(|text| text.parse().ok()),
        })
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|own| own == feature)
    }

    /// A short name for the table: the last folder and the file that tells the instance.
    pub fn title(&self) -> String {
        let path = self.config.as_ref().unwrap_or(&self.model).with_extension("");
        path.iter().skip(path.iter().count().saturating_sub(2)).collect::<PathBuf>().display().to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_by_name() {
        let table =
            "verdict\tbest_options\tmodel\tbest_cpu_s\r\nsafe\t-brab 2\tlocks/a.cub\t1.5\r\nopen\t\tb.cub\t120\r\n";
        let cases = Case::of_table(table, Path::new("corpus")).unwrap();
        assert_eq!(cases[0].model, Path::new("corpus/locks/a.cub"));
        assert_eq!(cases[0].peer_options, ["-brab", "2"]);
        assert_eq!(cases[0].title(), "locks/a");
        assert_eq!((cases[0].recorded_seconds, cases[1].recorded_seconds), (Some(1.5), None));
    }
}
