//! The agent's commands over MCP. Nothing here approves.

use std::{path::PathBuf, time::Duration};

use phaselock_core::{Engine, Error};
use rmcp::{
    RoleServer, ServerHandler, ServiceExt, handler::server::wrapper::Parameters, schemars,
    service::RequestContext, tool, tool_handler, tool_router,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Outcome;

struct Server(Engine);

#[derive(Deserialize, schemars::JsonSchema)]
struct Search {
    /// What you are about to do, or the symptom that you see.
    query: String,
    /// Only rules for this language, such as php.
    language: Option<String>,
    /// How many rules; five by default.
    limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct PlanName {
    /// The plan's name; the active or the newest by default.
    plan: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Name {
    /// A class, `Class::method`, event, block, handle, template, ACL id, config path or table.
    name: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Paths {
    /// Files and folders; with none, what is new since the last commit.
    #[serde(default)]
    paths: Vec<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Proposal {
    /// One rule: YAML front matter with an `id`, a `# title`, and when it applies and what to do.
    /// Under `asks` in the front matter, list four things that someone who needs the rule would
    /// type, as tasks or symptoms and not in the rule's own words.
    markdown: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Patience {
    /// How long to wait at most. The default, 50, is under most hosts' limit for a tool.
    seconds: Option<u64>,
}

fn answer(outcome: Result<impl Serialize, Error>) -> Result<String, String> {
    serde_json::to_string(&outcome.map_err(|error| error.to_string())?)
        .map_err(|error| error.to_string())
}

/// The best rules for a search, each with its whole text.
fn search_rules(engine: &Engine, search: Search) -> Result<Value, Error> {
    let index = engine.index(&|_, _| {})?;
    let mut query = index.query(&search.query, engine.encoder().as_ref())?;
    query.languages = Vec::from_iter(search.language);
    query.limit = search.limit.unwrap_or(5);
    let mut hits = Vec::new();
    for hit in index.search(&query)?.hits {
        let text = index.rule(&hit.id)?.map(|rule| format!("{}\n{}", rule.statement, rule.details));
        hits.push(json!({"id": hit.id, "title": hit.title, "score": hit.score, "text": text}));
    }
    Ok(json!({"hits": hits}))
}

#[tool_router]
impl Server {
    /// Finds the project's rules that fit a task or a symptom, in full.
    #[tool(annotations(read_only_hint = true))]
    fn rules_search(&self, Parameters(search): Parameters<Search>) -> Result<String, String> {
        answer(search_rules(&self.0, search))
    }

    /// Says where the plan stands, which files are writable, and who acts next.
    #[tool(annotations(read_only_hint = true))]
    fn status(&self) -> Result<String, String> {
        answer(self.0.status())
    }

    /// Names each problem of a plan, with its line.
    #[tool(annotations(read_only_hint = true))]
    fn plan_check(&self, Parameters(name): Parameters<PlanName>) -> Result<String, String> {
        answer(self.0.check_plan(name.plan.as_deref()))
    }

    /// Runs the project's linters and the rules' checks.
    #[tool(annotations(read_only_hint = true))]
    fn lint(&self, Parameters(Paths { paths }): Parameters<Paths>) -> Result<String, String> {
        answer(self.0.lint(&paths, paths.is_empty().then_some("HEAD")))
    }

    /// Looks up a name in the installed Magento shop: a class's methods, preference and plugins,
    /// an event's data, or where a name is declared. Ask before you guess.
    #[tool(annotations(read_only_hint = true))]
    fn magento_find(&self, Parameters(Name { name }): Parameters<Name>) -> Result<String, String> {
        answer(self.0.find_in_shop(&name))
    }

    /// Checks the open slice and, if nothing is wrong, halts it for a person's review.
    #[tool]
    fn slice_done(&self) -> Result<String, String> {
        let outcome = self.0.slice_done();
        let is_refused = outcome.as_ref().is_ok_and(|evidence| !evidence.problems.is_empty());
        answer(outcome).and_then(|text| if is_refused { Err(text) } else { Ok(text) })
    }

    /// Waits until the person has decided on the plan or the slice, and gives their answer.
    #[tool(annotations(read_only_hint = true))]
    async fn wait(
        &self,
        Parameters(patience): Parameters<Patience>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        let (engine, longest) =
            (self.0.clone(), Duration::from_secs(patience.seconds.unwrap_or(50)));
        let waiting = move || answer(engine.wait(longest, &|| !context.ct.is_cancelled()));
        tokio::task::spawn_blocking(waiting).await.map_err(|error| error.to_string())?
    }

    /// Suggests a rule. It is not in force until a person agrees to it.
    #[tool]
    fn rules_propose(&self, Parameters(proposal): Parameters<Proposal>) -> Result<String, String> {
        answer(self.0.propose_rule(&proposal.markdown).map(|path| json!({"proposal": path})))
    }
}

#[tool_handler(
    name = "phaselock",
    instructions = "Call `status` for the next step, and `rules_search` before you plan or write."
)]
impl ServerHandler for Server {}

pub fn serve(engine: Engine) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        Server(engine).serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(true)
    });
    // A `wait` that is still running must not keep the process alive after the host has left.
    runtime.shutdown_background();
    outcome
}
