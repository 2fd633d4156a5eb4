//! A chart as SVG: the plot that the page shows, and the figure that is exported.
//!
//! Colours are attributes, so that the file needs no style sheet and the page's can still override them by class.

use super::{Chart, Dot, Line};

const INK: &str = "#171b26";
const MUTED: &str = "#565c6b";
const COLOURS: [&str; 8] = ["#2346b0", "#a35a00", "#0b7480", "#7443cf", "#b0326e", "#5c6478", "#6b6a00", "#0a69b8"];
/// A generous width for a character, and a line's height, in ems.
const CHARACTER: f64 = 0.6;
const LEADING: f64 = 1.25;
const MOST_LABEL_LINES: usize = 4;

/// Where things go, in pixels.
pub struct Frame {
    pub width: f64,
    pub height: f64,
    em: f64,
    left: f64,
    top: f64,
    plot_width: f64,
    plot_height: f64,
    /// The lines of text of the titles, of the stops' captions with their middles, and of each line's label.
    y_title: Vec<String>,
    x_title: Vec<String>,
    captions: Vec<(f64, Vec<String>)>,
    labels: Vec<Vec<String>>,
}

impl Chart<'_> {
    /// For a drawing `width` pixels wide, whose text is `em` pixels high.
    pub fn frame(&self, width: f64, em: f64) -> Frame {
        let width = width.max(14.0 * em);
        let (left, y_title) = (widest(self.axis.ticks().iter().map(|tick| &tick.1), em) + 0.7 * em, self.y_title());
        let label = |line: &Line| wrap(&line.name, (0.3 * width).min(14.0 * em), em, MOST_LABEL_LINES);
        let labels: Vec<_> = self.lines.iter().map(label).collect();
        let plot_width = width - left - widest(labels.iter().flatten(), em) - 0.8 * em;

        // Words are wrapped, and a caption that would touch the last is left out.
        let stops = &self.sweep.x.stops;
        let room = if self.sweep.x.is_slider() { plot_width } else { (plot_width / stops.len() as f64).max(3.0 * em) };
        let (mut captions, mut taken) = (Vec::new(), f64::MIN);
        for (stop, place) in stops.iter().zip(&self.across.places) {
            let lines = wrap(&stop.caption, room, em, MOST_LABEL_LINES);
            let (middle, half) = (place * plot_width, widest(&lines, em) / 2.0);
            if middle - half >= taken {
                taken = middle + half + if self.sweep.x.is_slider() { 0.3 * em } else { 0.0 };
                captions.push((left + middle, lines));
            }
        }

        let (y_title, x_title) = (wrap(&y_title, width, em, 2), wrap(&self.x_title(), width - left, em, 2));
        let top = (y_title.len() as f64 * LEADING + 1.0) * em;
        let labels_height = labels.iter().map(|label| (label.len() as f64 + 0.2) * LEADING * em).sum();
        let plot_height = (0.42 * width).clamp(220.0, 300.0).max(labels_height);
        let below = captions.iter().map(|(_, lines)| lines.len()).max().unwrap_or(0) + x_title.len();
        let height = top + plot_height + (below as f64 * LEADING + 1.1) * em;
        Frame { width, height, em, left, top, plot_width, plot_height, y_title, x_title, captions, labels }
    }

    /// Where a dot is drawn, in pixels.
    pub fn position(&self, frame: &Frame, dot: &Dot) -> (f64, f64) {
        frame.at(self.place(dot.stop, dot.value))
    }

    /// The plot alone. All of the script's text in it is escaped.
    pub fn plot(&self, frame: &Frame) -> String {
        let Frame { width, height, em, .. } = frame;
        format!(
            r#"<svg viewBox="0 0 {width:.0} {height:.0}" font-size="{em}" aria-hidden="true">{}</svg>"#,
            self.shapes(frame)
        )
    }

    /// A file that stands alone: the plot with its title, its remarks and the version and clock that made it.
    pub fn figure(&self) -> String {
        const WIDTH: f64 = 800.0;
        const MARGIN: f64 = 20.0;
        let frame = self.frame(WIDTH - 2.0 * MARGIN, 14.0);
        let (mut body, mut y) = (String::new(), 0.0);
        let paragraph = |y: &mut f64, words: &str, attributes: &str| {
            let lines = wrap(words, frame.width * 1.12, frame.em, 6);
            let shapes = frame.text((0.0, *y), &lines, attributes);
            *y += (lines.len() as f64 * LEADING + 0.35) * frame.em;
            shapes
        };
        let title = self.sweep.outline.title.iter().cloned().chain([self.title()]);
        for (words, weight) in title.zip([700, 400]) {
            body += &paragraph(&mut y, &words, &format!(r#"fill="{INK}" font-weight="{weight}""#));
        }
        body += &format!(r#"<g transform="translate(0 {:.0})">{}</g>"#, y + 6.0, self.shapes(&frame));
        y += frame.height + 14.0;
        for remark in self.remarks() {
            body += &paragraph(&mut y, &remark, &format!(r#"fill="{INK}""#));
        }
        body += &paragraph(&mut y, &self.caption(), &format!(r#"fill="{MUTED}""#));
        let height = (y + 2.0 * MARGIN).round();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
             font-family=\"Inter, Helvetica, Arial, sans-serif\" font-size=\"{}\" role=\"img\"><title>{}</title>\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/><g transform=\"translate({MARGIN} {MARGIN})\">{body}</g></svg>\n",
            frame.em,
            escaped(&self.summary()),
        )
    }

    fn shapes(&self, frame: &Frame) -> String {
        let mut shapes = self.axes(frame);
        let label_tops = self.label_tops(frame);
        // The first line is drawn last, and so lies on top.
        for (index, line) in self.lines.iter().enumerate().rev() {
            shapes += &self.line(frame, line, &frame.labels[index], label_tops[index]);
        }
        for crossing in &self.crossings {
            shapes += &circle(
                frame.at(crossing.place),
                0.65 * frame.em,
                &format!(r#"class="crossing" fill="none" stroke="{INK}""#),
            );
        }
        shapes
    }

    fn axes(&self, frame: &Frame) -> String {
        let Frame { em, left, top, plot_width, plot_height, .. } = *frame;
        let muted = |anchor: &str| format!(r#"class="muted" fill="{MUTED}" text-anchor="{anchor}""#);
        let shade = |stop| {
            let [from, to] = self.across.band(stop).map(|share| left + share * plot_width);
            format!("M{from:.1} {top:.1}H{to:.1}v{plot_height:.1}H{from:.1}z")
        };
        let mut shapes = format!(
            r##"<path class="shade" fill="#e7edfc" d="{}"/>"##,
            self.shaded_stops().map(shade).collect::<String>()
        );
        for (share, value) in self.axis.ticks() {
            let y = top + share * plot_height;
            shapes += &format!(r##"<path class="grid" stroke="#e0ddd4" d="M{left:.1} {y:.1}h{plot_width:.1}"/>"##);
            shapes += &frame.text((left - 0.5 * em, y - 0.5 * LEADING * em), &[value], &muted("end"));
        }
        let mut y = top + plot_height + 0.5 * em;
        for (x, caption) in &frame.captions {
            shapes += &frame.text((*x, y), caption, &muted("middle"));
        }
        y = frame.height - (frame.x_title.len() as f64 * LEADING + 0.2) * em;
        let middle = left + plot_width.max(widest(&frame.x_title, em)) / 2.0;
        let strong = format!(r#"class="ink" fill="{INK}" font-weight="600""#);
        shapes += &frame.text((middle, y), &frame.x_title, &format!(r#"{strong} text-anchor="middle""#));
        // Over the lines' labels, if the other title leaves room.
        let series: Vec<_> = self.sweep.series.iter().map(|knob| knob.label.clone()).collect();
        let x = (left + plot_width + 0.6 * em).min(frame.width - widest(&series, em));
        let is_said = self.lines.iter().any(|line| series.iter().any(|label| line.name.contains(label)));
        if !is_said && x > widest(&frame.y_title, em) {
            shapes += &frame.text((x, 0.0), &series, &muted("start"));
        }
        shapes + &frame.text((0.0, 0.0), &frame.y_title, &strong)
    }

    fn line(&self, frame: &Frame, line: &Line, label: &[String], label_top: f64) -> String {
        let em = frame.em;
        let (class, colour) = match line.series.map(|series| series % COLOURS.len()) {
            Some(series) => (format!("series-{series}"), COLOURS[series]),
            None => ("baseline".to_owned(), INK),
        };
        let (mut path, mut marks, mut next_stop) = (String::new(), String::new(), None);
        for dot in &line.dots {
            let (x, y) = self.position(frame, dot);
            // A point that failed leaves a gap.
            path += &format!("{}{x:.1} {y:.1}", if next_stop == Some(dot.stop) { 'L' } else { 'M' });
            next_stop = Some(dot.stop + 1);
            marks += &circle((x, y), 0.27 * em, r#"stroke="none""#);
            if let Some(ms) = dot.postgres_ms {
                let (y, r) = (frame.at(self.place(dot.stop, ms)).1, 0.5 * em);
                marks += &format!(
                    r#"<path class="postgres" fill="none" d="M{x:.1} {:.1}l{r} {r}-{r} {r}-{r}-{r}z"/>"#,
                    y - r
                );
            }
        }
        let dashes = if line.is_before {
            format!(r#" stroke-dasharray="{:.1} {:.1}""#, 0.5 * em, 0.35 * em)
        } else {
            String::new()
        };
        let (thick, thin, x) = (0.18 * em, 0.12 * em, frame.left + frame.plot_width + 0.6 * em);
        // A hairline leads from the line's end to its label, which may have had to make way.
        let (end_x, end_y) = line.dots.last().map_or((x, 0.0), |dot| self.position(frame, dot));
        let label_y = label_top + label.len() as f64 * LEADING * em / 2.0;
        let leader = format!(
            "M{:.1} {end_y:.1}H{:.1}L{:.1} {label_y:.1}",
            end_x + 0.4 * em,
            (x - 1.4 * em).max(end_x + 0.4 * em),
            x - 0.2 * em
        );
        format!(
            "<g class=\"{class}\" fill=\"{colour}\" stroke=\"{colour}\" stroke-width=\"{thin:.1}\">\
             <path fill=\"none\" stroke-width=\"0.7\" opacity=\"0.5\" d=\"{leader}\"/>\
             <path fill=\"none\" stroke-width=\"{thick:.1}\" stroke-linejoin=\"round\"{dashes} d=\"{path}\"/>{marks}{}</g>",
            frame.text((x, label_top), label, r#"stroke="none" font-weight="600""#),
        )
    }

    /// Each label stands level with its line's end, as far as the others let it.
    fn label_tops(&self, frame: &Frame) -> Vec<f64> {
        let height = |line: usize| (frame.labels[line].len() as f64 + 0.2) * LEADING * frame.em;
        let end = |line: &Line| line.dots.last().map_or(0.0, |dot| self.position(frame, dot).1);
        let mut tops: Vec<_> = self.lines.iter().enumerate().map(|(at, line)| end(line) - height(at) / 2.0).collect();
        let mut order: Vec<usize> = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            order.insert(order.partition_point(|other| end(&self.lines[*other]) <= end(line)), at);
        }
        let mut limit = frame.top - 0.6 * frame.em;
        for &line in &order {
            tops[line] = tops[line].max(limit);
            limit = tops[line] + height(line);
        }
        limit = frame.top + frame.plot_height + 0.6 * frame.em;
        for &line in order.iter().rev() {
            tops[line] = tops[line].min(limit - height(line));
            limit = tops[line];
        }
        tops
    }
}

impl Frame {
    fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.left + x * self.plot_width, self.top + y * self.plot_height)
    }

    /// Lines of text, downwards from `top`.
    fn text(&self, (x, top): (f64, f64), lines: &[String], attributes: &str) -> String {
        let line = |(index, line): (usize, &String)| {
            let y = top + (index as f64 * LEADING + 0.98) * self.em;
            format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, escaped(line))
        };
        lines.iter().enumerate().map(line).collect()
    }
}

fn circle((x, y): (f64, f64), radius: f64, attributes: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" {attributes}/>"#)
}

fn widest<'a>(lines: impl IntoIterator<Item = &'a String>, em: f64) -> f64 {
    lines.into_iter().map(|line| line.chars().count()).max().unwrap_or(0) as f64 * CHARACTER * em
}

/// Breaks text between words where it can, and ends it with an ellipsis after `most` lines.
fn wrap(text: &str, width: f64, em: f64, most: usize) -> Vec<String> {
    let room = ((width / (CHARACTER * em)) as usize).max(2);
    let (mut lines, mut rest) = (Vec::new(), text.trim());
    while let Some((end, _)) = rest.char_indices().nth(room) {
        if lines.len() + 1 == most {
            lines.push(rest.chars().take(room - 1).chain(['…']).collect());
            return lines;
        }
        let end = if rest[end..].starts_with(' ') { end } else { rest[..end].rfind(' ').unwrap_or(end) };
        lines.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    lines.push(rest.to_owned());
    lines
}

/// Text that stays text, and that XML allows.
fn escaped(text: &str) -> String {
    let allowed = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    allowed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
