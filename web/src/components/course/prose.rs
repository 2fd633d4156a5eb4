//! A passage with its figures filled in, and with the glossary's terms marked.

use fanin_course::script::lesson::glossary::{Stretch, stretches};
use fanin_course::script::lesson::{Figures, Passage, Piece};
use leptos::prelude::*;

/// A term is marked once in a passage, or the marks would crowd out the words.
pub fn prose(passage: &Passage, figures: &Figures) -> AnyView {
    let (mut views, mut marked) = (Vec::new(), Vec::new());
    for piece in passage.pieces(figures) {
        match piece {
            Piece::Code(text) => views.push(view! { <code>{text.to_owned()}</code> }.into_any()),
            Piece::Figure(text) => views.push(view! { <b>{text}</b> }.into_any()),
            Piece::Words(words) => {
                for Stretch { text, term, is_explained_here } in stretches(words, &figures.outline.lesson.terms) {
                    let term = term.filter(|term| is_explained_here || !marked.contains(term));
                    marked.extend(term);
                    let text = text.to_owned();
                    views.push(match term {
                        Some(term) => view! {
                            <span class="term" class:new=is_explained_here tabindex="0" aria-description=term.meaning.clone()>{text}</span>
                        }
                        .into_any(),
                        None => text.into_any(),
                    });
                }
            }
        }
    }
    views.into_any()
}

pub fn paragraph(passage: &Passage, figures: &Figures) -> AnyView {
    view! { <p>{prose(passage, figures)}</p> }.into_any()
}
