//! The cluster map: the machines with what they hold and send. Its controls edit the script, as knobs do.

mod controls;
mod machine;

use fanin_course::script::advice::Wish;
use leptos::html::Div;
use leptos::prelude::*;

use super::contents::Contents;
use super::parts::button;
use super::plan::player::{focused_scene, player};
use super::stage::use_viewport;
use super::width::track_width;
use crate::app::{glue, use_page};
use crate::cluster::{drawing::Map, machines};
use crate::run::Run;
use crate::timeline::scene::Scene;

#[component]
pub fn ClusterMap() -> impl IntoView {
    let (page, viewport) = (use_page(), use_viewport());
    let (contents, scene) = (Contents::follow(page), focused_scene(page, viewport));
    let machines = Memo::new(move |_| machines(&contents.tables.get().unwrap_or_default(), &contents.servers.read()));
    let (frame, width) = (NodeRef::<Div>::new(), RwSignal::new(600.0));
    track_width(frame, width);
    let draw = move |part: &dyn Fn(&Map) -> AnyView| {
        let scene = scene.get().unwrap_or_else(|| Scene::new(Run::new("", Default::default())).into());
        part(&Map { machines: &machines.read(), scene: &scene, width: width.get() })
    };
    let drawing = move || {
        draw(&|map| {
            let name =
                |((x, y), name): ((f64, f64), String)| view! { <text x=x.to_string() y=y.to_string()>{name}</text> };
            let names = map.names().into_iter().map(name).collect_view();
            let messages = move || draw(&|map| paths(map.messages(viewport.cursor_ms.get())));
            view! { <svg aria-hidden="true" height=map.height().to_string()>{paths(map.paths())}{names}{messages}</svg> }.into_any()
        })
    };
    let is_known = Memo::new(move |_| contents.tables.with(Option::is_some));
    let is_alone = Memo::new(move |_| machines.with(Vec::len) < 2);
    let places = move || 0..machines.with(Vec::len);
    let card = move |at| {
        let own = Memo::new(move |_| machines.read().get(at).cloned().unwrap_or_default());
        machine::card(page, contents, own, (at > 0).then_some((scene, viewport.cursor_ms)))
    };
    let asks_for_advice = move || page.embed.with(Option::is_some) || page.outline.with(|it| it.advise.is_some());
    let ask_for_advice = move || {
        page.edit(page.script.with_untracked(|script| Wish::default().written_in(script)));
        glue::show_picture();
    };
    view! {
        <p class="empty" hidden=is_known>
            {move || if contents.is_busy.get() { "The script is running." } else { "Run the script to see its cluster." }}
        </p>
        <div class="cluster" hidden=move || !is_known.get()>
            <div hidden=is_alone>{player(viewport, scene)}</div>
            <div class="map" node_ref=frame hidden=is_alone>{drawing}</div>
            <p class="alone" hidden=move || !is_alone.get()>"All is on one machine. Choose a table’s key to spread it over servers."</p>
            {controls::placements(page, contents)}
            <ul class="machines" aria-label="Machines"><For each=places key=|at| *at children=card /></ul>
            <div class="footer">
                <span>"The rows are those that the script left, and the keys are as of the last ANALYZE."</span>
                <span hidden=asks_for_advice>{button("Compare layouts", "", ask_for_advice)}</span>
                {controls::server_count(page, contents)}
            </div>
        </div>
    }
    .into_any()
}

fn paths(paths: Vec<(String, String)>) -> AnyView {
    paths.into_iter().map(|(class, data)| view! { <path class=class d=data /> }).collect_view().into_any()
}
