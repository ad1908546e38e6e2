//! The whole screen. Names, remarks and errors are other people's text, and are made printable here.

use chess::{Declaration, Ending, Score, numbered};
use protocol::Game;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::{Paragraph, Wrap};
use shakmaty::{Color, Position};
use wording::printable;

use crate::board;
use crate::state::{Activity, Browser, Seen, Spot, State};

/// The sizes of a square, of which the first that fits is taken.
const CELLS: [Size; 3] = [Size::new(7, 3), Size::new(5, 2), Size::new(3, 1)];
/// What is needed besides the board: the panel to its right, and the messages and keys under it.
const AROUND: Size = Size::new(29, 6);
const SPINNER: [char; 4] = ['|', '/', '-', '\\'];

const BOARD_KEYS: &str = "Arrows,_Enter_or_the_mouse_move  U_undo  F_flip  N_new  G_games  D_draw  X_resign  Q_quit";
const OVER_KEYS: &str = "R_restart  N_new,_with_colours_swapped  F_flip  G_games  Q_quit";
const WATCHER_KEYS: &str = "F_flip  G_games  Q_quit";
const PROMOTION_KEYS: &str = "Arrows_and_Enter,_or_Q,_R,_B_or_N,_choose  Esc_goes_back";
const BROWSER_KEYS: &str = "Arrows_choose  Enter_opens  N_new  Esc_goes_back  Q_quit";

fn wrapped<'a>(text: impl Into<Text<'a>>) -> Paragraph<'a> {
    Paragraph::new(text).wrap(Wrap { trim: true })
}

fn needed(cell: Size) -> Size {
    Size::new(board::size(cell).width + AROUND.width, board::size(cell).height + AROUND.height)
}

pub fn draw(frame: &mut Frame<'_>, state: &mut State) {
    let area = frame.area();
    let cell = CELLS.into_iter().find(|cell| needed(*cell).width <= area.width && needed(*cell).height <= area.height);
    (state.spots, state.too_small) = (Vec::new(), cell.is_none());
    let Some(cell) = cell else {
        let (least, now) = (needed(CELLS[CELLS.len() - 1]), area.as_size());
        return frame.render_widget(
            wrapped(format!("The window is too small: {now}. Make it {least} or more. Q quits.")),
            area,
        );
    };
    let above = match state.browser {
        Some(_) => Constraint::Fill(1),
        None => Constraint::Length(board::size(cell).height),
    };
    let under = if state.browser.is_some() {
        Constraint::Length(2 * u16::from(state.message.is_some()))
    } else {
        Constraint::Fill(1)
    };
    let [main, messages, keys] = Layout::vertical([above, under, Constraint::Length(2)]).areas(area);
    let help = match (&mut state.browser, &state.seen) {
        (Some(browser), _) => {
            state.spots = games(frame, main, browser);
            BROWSER_KEYS
        }
        (None, Some(seen @ Seen { game: Some(game), .. })) => {
            let [left, right] = Layout::horizontal([Constraint::Length(board::size(cell).width), Constraint::Fill(1)])
                .spacing(2)
                .areas(main);
            state.spots = board::draw(frame, left, cell, state, game);
            panel(frame, right, state, seen, game);
            match (seen.side, game.ending, state.promotion) {
                (None, ..) => WATCHER_KEYS,
                (_, Some(_), _) => OVER_KEYS,
                (.., Some(_)) => PROMOTION_KEYS,
                _ => BOARD_KEYS,
            }
        }
        (None, seen) => {
            frame.render_widget(wrapped(seen.as_ref().map(invitation).unwrap_or_default()), main);
            WATCHER_KEYS
        }
    };
    frame.render_widget(wrapped(notices(state)), messages);
    // A key stays on one line with its meaning.
    frame.render_widget(wrapped(help.replace('_', "\u{a0}")).dim(), keys);
}

fn invitation(seen: &Seen) -> Text<'static> {
    let how = "Give this link to one other player. It opens in a browser, with `referee chess --url 'LINK'`, or for an agent with \
               `referee mcp --join 'LINK'`. A second terminal on this account needs its own --data.";
    let link = seen.link.invitation.map(|_| [how.into(), printable(&seen.link.to_string()).into_owned().into()]);
    Text::from_iter([Line::from("Waiting for the other player").bold()].into_iter().chain(link.into_iter().flatten()))
}

fn notices(state: &State) -> Text<'static> {
    let stuck = state.seen.as_ref().filter(|_| state.browser.is_none()).and_then(|seen| match &seen.activity {
        Activity::Stuck(why) => {
            Some(format!("Enter asks again, and E has the engine make this move. The game is saved: {why}."))
        }
        _ => None,
    });
    let offline = state.offline.as_ref().map(|why| format!("Trying again: {why}."));
    [state.message.clone(), offline, stuck]
        .into_iter()
        .flatten()
        .map(|text| Line::from(printable(&text).into_owned()).yellow())
        .collect()
}

fn name(seen: &Seen, side: Color) -> String {
    printable(&format!("{:.24}", seen.names[side])).into_owned()
}

fn outcome(seen: &Seen, Ending { result, reason }: Ending) -> String {
    let winner = (result != Score::Draw).then(|| Color::from_white(result == Score::WhiteWins));
    let verdict = match winner {
        None => "Draw".into(),
        Some(_) if winner == seen.side => "You win".into(),
        Some(side) => format!("{} wins", name(seen, side)),
    };
    format!("{verdict}: {result}, {}", reason.to_string().replace('_', " "))
}

fn standing(state: &State, seen: &Seen, game: &Game) -> Vec<Line<'static>> {
    if let Some(ending) = game.ending {
        return vec![Line::from(outcome(seen, ending)).bold()];
    }
    let (turn, check) = (game.board.turn(), if game.board.position().is_check() { ", in check" } else { "" });
    let whose = match (state.thinking_since.map(|since| since.elapsed()), &seen.activity) {
        _ if seen.side == Some(turn) => format!("Your move{check}"),
        (_, Activity::Stuck(_)) => format!("{} did not move", name(seen, turn)),
        (Some(time), _) => {
            format!("Thinking {} {} s", SPINNER[time.as_millis() as usize / 200 % SPINNER.len()], time.as_secs())
        }
        _ => format!("{} to move{check}", name(seen, turn)),
    };
    let offers = Color::ALL.into_iter().flat_map(|side| {
        let offer = |what: &str, key: char| match seen.side {
            Some(own) if own == side => format!("You ask for {what}"),
            Some(_) => format!("{} asks for {what}; {key} agrees", name(seen, side)),
            None => format!("{} asks for {what}", name(seen, side)),
        };
        [
            game.draw_offers[side].then(|| offer("a draw", 'D')),
            game.takeback_offers[side].then(|| offer("a takeback", 'U')),
        ]
    });
    let claim = seen
        .side
        .filter(|side| game.draw_action(*side) == Declaration::ClaimDraw)
        .map(|_| "D claims a draw".to_owned());
    [Line::from(whose).bold()]
        .into_iter()
        .chain(offers.chain([claim]).flatten().map(|text| Line::from(text).yellow()))
        .collect()
}

/// The players, whose turn it is, the latest remark, and as many of the last moves as fit.
fn panel(frame: &mut Frame<'_>, area: Rect, state: &State, seen: &Seen, game: &Game) {
    let player = |side: Color| {
        Line::from(format!(
            "{} {}{}",
            board::glyph(side.king()),
            name(seen, side),
            if seen.side == Some(side) { " (you)" } else { "" }
        ))
    };
    let remark =
        game.plies().rev().take(2).find_map(|(ply, _, san)| Some((numbered(ply, &san.to_string()), game.note(ply)?)));
    let remark =
        remark.map(|(played, note)| Line::from(format!("{played}: {}", printable(&format!("{note:.500}")))).italic());
    let said = wrapped(standing(state, seen, game).into_iter().chain(remark).collect::<Text<'_>>());
    let height = u16::try_from(said.line_count(area.width)).unwrap_or(u16::MAX).min(area.height - 4);
    let rows = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(height),
        Constraint::Length(1),
        Constraint::Length(1),
    ];
    let [top, moves, middle, bottom, _] = Layout::vertical(rows).areas(area);
    frame.render_widget(player(!state.bottom), top);
    frame.render_widget(said, middle);
    frame.render_widget(player(state.bottom), bottom);

    let mut lines: Vec<String> = Vec::new();
    for (ply, _, san) in game.plies() {
        match lines.last_mut().filter(|_| ply % 2 == 0) {
            Some(line) => line.push_str(&san.to_string()),
            None if ply % 2 == 0 => lines.push(format!("{:>3}. {:8}{san}", ply / 2, "...")),
            None => lines.push(format!("{:>3}. {:8}", ply.div_ceil(2), san.to_string())),
        }
    }
    let shown = lines.split_off(lines.len().saturating_sub(moves.height.saturating_sub(1).into()));
    frame.render_widget(Text::from_iter(shown), moves);
}

fn games(frame: &mut Frame<'_>, area: Rect, browser: &mut Browser) -> Vec<(Rect, Spot)> {
    let [title, list] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let heading = match (browser.page.rows.len(), browser.page.older) {
        (0, None) => "There are no games yet".into(),
        (count, None) => format!("Games, latest first: {count}"),
        (count, Some(_)) => format!("Games: the latest {count}. Go past the last for older ones"),
    };
    frame.render_widget(Line::from(heading).bold(), title);
    browser.top = browser.top.min(browser.chosen).max((browser.chosen + 1).saturating_sub(list.height.into()));
    let rows = list.rows().zip(browser.page.rows.iter().enumerate().skip(browser.top)).map(|(area, (place, row))| {
        let line =
            if place == browser.chosen { Line::from(format!("> {row}")).reversed() } else { format!("  {row}").into() };
        frame.render_widget(line, area);
        (area, Spot::Row(place))
    });
    rows.collect()
}
