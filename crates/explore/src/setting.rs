//! What is settled before a search starts: that its hosts are asked the same, and which checkpoint it goes on from.

use std::path::PathBuf;

use throng_eval::Instance;
use throng_model::{Diagnostic, Mesh, Span};

use crate::Options;
use crate::checkpoint::{Keeper, Snapshot, Source, Trouble};
use crate::parcel::Parcel;
use crate::plan::Plan;
use crate::question::Question;
use crate::search::gather;

#[derive(Default)]
pub struct Setting {
    pub keeper: Option<Keeper>,
    pub resumption: Option<Resumption>,
}

pub struct Resumption {
    pub folder: PathBuf,
    pub snapshot: Snapshot,
    /// Whether the keeper writes to the same folder.
    pub is_own: bool,
}

impl Setting {
    pub fn new(instance: &Instance, plan: &Plan, options: &Options) -> Result<Setting, Diagnostic> {
        let (checkpoints, mesh) = (options.checkpoints.as_ref(), options.cluster.as_deref());
        let (Some(behaviour), true) = (&instance.model().behaviour, checkpoints.is_some() || mesh.is_some()) else {
            return Ok(Setting::default());
        };
        let mut question = match Question::new(instance, behaviour, plan.effects, options) {
            Err(_) if mesh.is_none() && checkpoints.is_some_and(|wishes| wishes.is_optional) => {
                return Ok(Setting::default());
            }
            question => question?,
        };
        if let Some(mesh) = mesh {
            question.add("the number of hosts", &mesh.hosts().len().to_string());
            agree(mesh, question.clone(), options)?;
            admit_to_cluster(instance, plan, options)?;
            question.add("the host that wrote it", &mesh.index().to_string());
        }
        let mut keeper = checkpoints.map(|wishes| Keeper::open(wishes, question, mesh)).transpose()?;
        let source = keeper.as_mut().and_then(|keeper| keeper.source.take());
        Ok(Setting { keeper, resumption: source.map(|source| newest_in_common(source, mesh)).transpose()? })
    }
}

fn agree(mesh: &dyn Mesh, mut question: Question, options: &Options) -> Result<(), Diagnostic> {
    question.add("the version of throng", env!("CARGO_PKG_VERSION"));
    question.add("the use of `--checkpoint`", &options.checkpoints.is_some().to_string());
    question.add("the use of `--resume`", &options.checkpoints.iter().any(|all| all.resume.is_some()).to_string());
    let questions: Vec<Question> = gather(mesh, Parcel::default().put_json(&question), |from| from.json())?;
    let mut differences =
        questions.iter().zip(mesh.hosts()).filter_map(|(other, host)| Some((question.difference(other)?, host)));
    differences.next().map_or(Ok(()), |(part, host)| {
        let message = format!("`{host}` has been given another search: {part} differs");
        Err(Diagnostic::error("cluster", Span::NONE, message)
            .help("start the same command on each host, on the same files"))
    })
}

fn admit_to_cluster(instance: &Instance, plan: &Plan, options: &Options) -> Result<(), Diagnostic> {
    if let Some(requirement) = plan.liveness.iter().flat_map(|liveness| &liveness.requirements).next() {
        let property = &instance.model().properties[requirement.property];
        let message = format!("a cluster checks invariants and action properties, and `{}` is neither", property.name);
        return Err(Diagnostic::error("cluster", property.expr.span, message)
            .help("choose the others with `--property`, and check this one on a single machine"));
    }
    let message = "a cluster cannot give the state graph, nor the states that each action finds";
    if options.graph || options.coverage { Err(Diagnostic::error("cluster", Span::NONE, message)) } else { Ok(()) }
}

fn newest_in_common(
    Source { folder, snapshots, is_own }: Source,
    mesh: Option<&dyn Mesh>,
) -> Result<Resumption, Diagnostic> {
    let marks: Vec<_> = snapshots.iter().map(|snapshot| snapshot.mark).collect();
    let all = mesh.map(|mesh| gather(mesh, Parcel::default().put(&marks), |from| Ok(from.array::<u64>()?.to_vec())));
    let all = all.transpose()?.unwrap_or_default();
    match snapshots.into_iter().rfind(|snapshot| all.iter().all(|marks| marks.contains(&snapshot.mark))) {
        Some(snapshot) => Ok(Resumption { folder, snapshot, is_own }),
        None => Err(Trouble::Foreign("the moment at which the other hosts saved theirs".into()).about(&folder)),
    }
}
