//! Random queries that have one right answer, whatever the plan.
//!
//! Where equal values could stand for one another, as in a group, they are first brought to one form. LIMIT, and
//! windows that depend on the order of rows, order by every column, so that only identical rows tie.

use fanin::model::Random;

use super::schema::{Column, EXTREME_ROWS, Kind, Schema, Table, quote};
use super::templates;

pub struct Query {
    pub sql: String,
    pub is_ordered: bool,
    /// Whether its values may overflow or be divided by zero.
    pub may_fail: bool,
}

pub fn generate(schema: &Schema, random: &mut Random) -> Query {
    let may_fail = random.percent(35);
    let tables_left = random.between(1, 5);
    let mut generator = Generator { random, tables: schema.tables.clone(), may_fail, tables_left, aliases: 0 };
    if may_fail { generator.scalar_query(&schema.extremes) } else { generator.relational_query() }
}

struct Generator<'a> {
    random: &'a mut Random,
    tables: Vec<Table>,
    may_fail: bool,
    /// Keeps joins and subqueries few enough to be quick.
    tables_left: i64,
    aliases: usize,
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn canonical(sql: String, kind: Kind) -> Column {
    Column { sql, kind, is_canonical: true }
}

/// The columns of a subquery, which are named `c0`, `c1` and so on.
fn outputs(kinds: &[Kind]) -> Vec<Column> {
    kinds.iter().enumerate().map(|(position, &kind)| canonical(format!("c{position}"), kind)).collect()
}

fn qualify(alias: &str, columns: &[Column]) -> Vec<Column> {
    columns.iter().map(|column| Column { sql: format!("{alias}.{}", column.sql), ..column.clone() }).collect()
}

fn select_list(items: impl IntoIterator<Item = String>) -> String {
    list(items.into_iter().enumerate().map(|(position, item)| format!("{item} AS c{position}")))
}

fn make_canonical(sql: &str, kind: Kind) -> String {
    match kind {
        Kind::Bool => format!("{sql}::boolean"),
        Kind::Int => format!("{sql}::bigint"),
        Kind::Numeric => format!("round({sql}, 2)"),
        Kind::Float => format!("({sql} + 0::float8)"),
        Kind::Text => format!("{sql}::text"),
        Kind::Date => format!("{sql}::date"),
        Kind::Timestamp => format!("{sql}::timestamp"),
        Kind::Interval => format!("justify_interval({sql})"),
    }
}

/// Expressions.
impl Generator<'_> {
    fn literal(&mut self, kind: Kind) -> String {
        let ty = self.random.one_of(kind.types());
        if self.random.percent(4) {
            return format!("NULL::{ty}");
        }
        let is_extreme = self.may_fail && self.random.percent(15);
        let value = if is_extreme { kind.extreme(ty, self.random) } else { kind.value(self.random) };
        match kind {
            Kind::Bool => value,
            Kind::Int if self.random.percent(80) => format!("({value})"),
            Kind::Numeric if value.contains('.') => format!("({value})"),
            Kind::Text if self.random.percent(70) => format!("{}::text", quote(&value)),
            _ => format!("{}::{ty}", quote(&value)),
        }
    }

    fn column(&mut self, kind: Kind, scope: &[Column]) -> Option<Column> {
        let columns: Vec<&Column> = scope.iter().filter(|column| column.kind == kind).collect();
        (!columns.is_empty()).then(|| self.random.pick(&columns).clone())
    }

    fn kind_in(&mut self, scope: &[Column]) -> Kind {
        if scope.is_empty() || self.random.percent(10) {
            Kind::random(self.random)
        } else {
            self.random.pick(scope).kind
        }
    }

    fn expression(&mut self, kind: Kind, scope: &[Column], depth: usize) -> String {
        if depth == 0 || self.random.percent(if kind == Kind::Bool { 5 } else { 35 }) {
            let column = self.column(kind, scope).filter(|_| self.random.percent(85));
            return column.map_or_else(|| self.literal(kind), |column| column.sql);
        }
        let choices = match self.random.below(100) {
            0..12 => templates::OF_ANY_KIND,
            12..60 if self.may_fail => templates::fallible(kind),
            _ => templates::safe(kind),
        };
        self.fill(choices, kind, scope, depth)
    }

    fn fill(&mut self, choices: &'static str, kind: Kind, scope: &[Column], depth: usize) -> String {
        let (template, shared) = (self.random.one_of(choices), self.kind_in(scope));
        let mut pieces = template.split('$');
        let mut sql = pieces.next().unwrap().to_owned();
        let mut is_quoted = sql.matches('\'').count() % 2 == 1;
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            sql += &match (letter, "binftdsv".find(letter)) {
                _ if is_quoted => format!("${letter}"),
                (_, Some(position)) => self.expression(super::schema::KINDS[position], scope, depth - 1),
                ("x", _) => self.expression(kind, scope, depth - 1),
                ("y", _) => self.expression(shared, scope, depth - 1),
                ("k", _) => self.literal(shared),
                _ => self.comparison().to_owned(),
            };
            sql += rest;
            is_quoted ^= if is_quoted { piece } else { rest }.matches('\'').count() % 2 == 1;
        }
        format!("({sql})")
    }

    fn comparison(&mut self) -> &'static str {
        self.random.one_of("=;=;<>;<;<=;>;>=")
    }

    /// An expression whose equal values print alike. It is a bare column where it can be, which the planner sees into.
    fn key(&mut self, kind: Kind, scope: &[Column]) -> String {
        match self.column(kind, scope) {
            Some(column) if column.is_canonical && self.random.percent(70) => column.sql,
            _ => {
                let depth = self.random.below(3);
                make_canonical(&self.expression(kind, scope, depth), kind)
            }
        }
    }

    /// An equality between two scopes.
    fn link(&mut self, left: &[Column], right: &[Column]) -> String {
        let kind = if self.random.percent(60) { Kind::Int } else { self.kind_in(left) };
        match (self.column(kind, left), self.column(kind, right)) {
            (Some(left), Some(right)) if self.random.percent(85) => format!("{} = {}", left.sql, right.sql),
            _ => format!("{} = {}", self.key(Kind::Int, left), self.key(Kind::Int, right)),
        }
    }

    fn condition(&mut self, scope: &[Column]) -> String {
        let depth = self.random.pick(&[1, 1, 2, 3]);
        if self.tables_left <= 0 || self.random.percent(45) {
            return self.expression(Kind::Bool, scope, depth);
        }
        let kind = self.kind_in(scope);
        let (operand, not) = (self.key(kind, scope), self.random.one_of(";NOT "));
        let test = match self.random.below(8) {
            7 => format!(
                "({operand}, {}) {not}IN ({})",
                self.key(Kind::Int, scope),
                self.select(&[kind, Kind::Int], scope)
            ),
            0 | 1 => format!("{not}EXISTS ({})", self.select(&[kind], scope)),
            2 | 3 => format!("{operand} {not}IN ({})", self.select(&[kind], scope)),
            4 => format!(
                "{operand} {} {} ({})",
                self.comparison(),
                self.random.one_of("ANY;ALL"),
                self.select(&[kind], scope)
            ),
            _ => format!("{operand} {} {}", self.comparison(), self.scalar_subquery(kind, scope)),
        };
        match self.random.below(6) {
            0 => format!("({test} OR {})", self.expression(Kind::Bool, scope, 1)),
            1 => format!("({} AND {test})", self.expression(Kind::Bool, scope, 1)),
            _ => format!("({test})"),
        }
    }

    fn scalar_subquery(&mut self, kind: Kind, outer: &[Column]) -> String {
        let (from, scope) = self.source(outer);
        if self.random.percent(75) {
            format!("(SELECT {} {from})", self.aggregate(kind, &scope, None))
        } else {
            format!("(SELECT {} {from} ORDER BY 1{} LIMIT 1)", self.key(kind, &scope), self.direction())
        }
    }

    /// An aggregate, or with a window a window function, whose result is small and canonical.
    fn aggregate(&mut self, kind: Kind, scope: &[Column], window: Option<&str>) -> String {
        let (choices, argument_kind) = match kind {
            Kind::Bool => ("bool_and(?)@;bool_or(?)@", kind),
            Kind::Int if self.random.percent(50) => ("count(*)@ % 1000;count(?)@ % 1000", self.kind_in(scope)),
            Kind::Int => ("(sum(?)@ % 1000)::integer;min(?)@;max(?)@", kind),
            Kind::Numeric if self.random.percent(30) => {
                ("round(avg(?)@, 2);round(stddev(?)@, 2);round(var_pop(?)@, 2)", Kind::Int)
            }
            Kind::Numeric => ("round(sum(?)@ % 1000, 2);round(avg(?)@, 2);min(?)@;max(?)@", kind),
            Kind::Float => ("min(?)@;max(?)@;(sum(?::float8)@::numeric % 1000)::float8;floor(avg(?)@) + 0", kind),
            Kind::Text if window.is_none() && self.random.percent(30) => {
                ("right(string_agg(?, ',' ORDER BY !)@, 9)", kind)
            }
            Kind::Interval => ("min(?)@;max(?)@;justify_interval(date_trunc('second', sum(?)@ / 64))", kind),
            _ => ("min(?)@;max(?)@", kind),
        };
        let choices = if kind == Kind::Interval && window.is_some() { "min(?)@;max(?)@" } else { choices };
        let (template, argument) = (self.random.one_of(choices), self.key(argument_kind, scope));
        let distinct = if window.is_none() && self.random.percent(15) { "DISTINCT " } else { "" };
        let mut suffix = String::new();
        if self.random.percent(15) {
            suffix += &format!(" FILTER (WHERE {})", self.expression(Kind::Bool, scope, 1));
        }
        suffix.extend(window.map(|window| format!(" OVER ({window})")));
        format!(
            "({})",
            template.replace('!', &argument).replace('?', &format!("{distinct}{argument}")).replace('@', &suffix)
        )
    }

    fn direction(&mut self) -> &'static str {
        self.random.one_of(";;; DESC; DESC; NULLS FIRST; DESC NULLS LAST")
    }

    /// Orders by all of the items, in a random order.
    fn order_by(&mut self, mut items: Vec<String>) -> String {
        let first = self.random.below(items.len());
        items.rotate_left(first);
        format!("ORDER BY {}", list(items.into_iter().map(|item| item + self.direction())))
    }
}

/// Queries.
impl Generator<'_> {
    fn scalar_query(&mut self, table: &Table) -> Query {
        let (kind, depth) = (self.random.pick(&super::schema::KINDS), self.random.pick(&[1, 1, 2, 2, 3]));
        let expression = match self.random.percent(10) {
            true => self.fill(templates::OUTERMOST, kind, &table.columns, 1),
            false => self.expression(kind, &table.columns, depth),
        };
        // One bad row fails the query, so most queries read few.
        let (first, rows) = (self.random.below(EXTREME_ROWS), self.random.pick(&[2, 4, 8, EXTREME_ROWS]));
        let sql = format!("SELECT id, {expression} FROM {} WHERE (id + {first}) % {EXTREME_ROWS} < {rows}", table.name);
        Query { sql, is_ordered: false, may_fail: true }
    }

    fn relational_query(&mut self) -> Query {
        let mut sql = String::new();
        if self.tables_left > 1 && self.random.percent(12) {
            let kinds = self.kinds();
            let body = self.limited(&kinds, &[]);
            sql = format!("WITH w AS {}({body}) ", self.random.one_of(";MATERIALIZED "));
            let table = Table { name: "w".into(), columns: outputs(&kinds), is_large: false };
            self.tables.extend([table.clone(), table]);
        }
        let (kinds, is_ordered) = (self.kinds(), self.random.percent(50));
        sql += &self.select(&kinds, &[]);
        if is_ordered {
            sql = self.order(sql, kinds.len(), 40);
        }
        Query { sql, is_ordered, may_fail: false }
    }

    fn kinds(&mut self) -> Vec<Kind> {
        let mut kinds = vec![Kind::Int];
        kinds.extend((0..self.random.below(3)).map(|_| Kind::random(self.random)));
        kinds
    }

    fn order(&mut self, select: String, columns: usize, limit_chance: usize) -> String {
        let mut sql =
            format!("{select} {}", self.order_by((1..=columns).map(|position| position.to_string()).collect()));
        if self.random.percent(limit_chance) {
            sql += &format!(" LIMIT {}{}", self.random.one_of("0;1;3;10;20"), self.random.one_of(";;; OFFSET 2"));
        }
        sql
    }

    fn limited(&mut self, kinds: &[Kind], outer: &[Column]) -> String {
        let select = self.select(kinds, outer);
        self.order(select, kinds.len(), 100)
    }

    /// A query with canonical columns of these kinds, to which ORDER BY may be added. It may refer to `outer`.
    fn select(&mut self, kinds: &[Kind], outer: &[Column]) -> String {
        match self.random.below(100) {
            0..25 => self.grouped(kinds, outer),
            25..35 => self.windowed(kinds, outer),
            35..47 if self.tables_left > 1 => {
                let operation =
                    self.random.one_of("UNION;UNION ALL;UNION ALL;INTERSECT;INTERSECT ALL;EXCEPT;EXCEPT ALL");
                self.tables_left -= 1;
                let left = self.select(kinds, outer);
                self.tables_left += 1;
                format!("{left} {operation} ({})", self.select(kinds, outer))
            }
            47..50 => {
                let (from, scope) = self.derived(outer);
                let order = list(scope.iter().map(|column| column.sql.clone() + self.direction()));
                let items = select_list(kinds.iter().map(|&kind| self.key(kind, &scope)));
                format!("SELECT * FROM (SELECT DISTINCT ON ({}) {items} FROM {from} ORDER BY {order}) d", scope[0].sql)
            }
            _ => {
                let (from, scope) = self.source(outer);
                let items =
                    select_list(kinds.iter().map(|&kind| match self.tables_left > 0 && self.random.percent(25) {
                        true if kind == Kind::Bool => self.condition(&scope),
                        true => self.scalar_subquery(kind, &scope),
                        false => self.key(kind, &scope),
                    }));
                format!("SELECT {}{items} {from}", self.random.one_of(";;;;DISTINCT "))
            }
        }
    }

    fn grouped(&mut self, kinds: &[Kind], outer: &[Column]) -> String {
        let (from, scope) = self.source(outer);
        let mut keys = Vec::new();
        for _ in 0..self.random.pick(&[0, 1, 1, 1, 2, 3]) {
            let kind = if self.random.percent(70) { self.random.pick(kinds) } else { self.kind_in(&scope) };
            keys.push(canonical(self.key(kind, &scope), kind));
        }
        let items = select_list(kinds.iter().map(|&kind| match self.column(kind, &keys) {
            Some(key) if self.random.percent(55) => key.sql,
            _ => self.aggregate(kind, &scope, None),
        }));
        let mut sql = format!("SELECT {items} {from}");
        if !keys.is_empty() {
            sql += &format!(" GROUP BY {}", list(keys.iter().map(|key| key.sql.clone())));
        }
        if self.random.percent(25) {
            keys.push(canonical(self.aggregate(Kind::Int, &scope, None), Kind::Int));
            // A subquery can refer to a bare column that is grouped, but not to an expression.
            let columns: Vec<Column> =
                keys.iter().filter(|key| scope.iter().any(|c| c.sql == key.sql)).cloned().collect();
            let test =
                if self.random.percent(30) { self.condition(&columns) } else { self.expression(Kind::Bool, &keys, 1) };
            sql += &format!(" HAVING {test}");
        }
        sql
    }

    fn windowed(&mut self, kinds: &[Kind], outer: &[Column]) -> String {
        // Some frames take time in the square of the rows.
        self.tables.retain(|table| !table.is_large);
        let (from, scope) = self.derived(outer);
        let total = format!(
            "{} {}",
            self.partition(&scope),
            self.order_by(scope.iter().map(|column| column.sql.clone()).collect())
        );
        let items = select_list(kinds.iter().map(|&kind| {
            let (value, other) = (self.key(kind, &scope), self.key(kind, &scope));
            let by_peers = format!("{} ORDER BY {}{}", self.partition(&scope), scope[0].sql, self.direction());
            let frame = format!(
                "BETWEEN {}",
                self.random.one_of(
                    "UNBOUNDED PRECEDING AND CURRENT ROW;2 PRECEDING AND CURRENT ROW;1 PRECEDING AND 1 FOLLOWING;\
                     CURRENT ROW AND UNBOUNDED FOLLOWING;3 PRECEDING AND 1 PRECEDING;1 FOLLOWING AND 2 FOLLOWING"
                )
            );
            match self.random.below(9) {
                0 | 1 if kind == Kind::Int => format!("{} OVER ({total})", self.random.one_of("row_number();ntile(3)")),
                2 if kind == Kind::Int => format!("{} OVER ({by_peers})", self.random.one_of("rank();dense_rank()")),
                0 => make_canonical(
                    &format!("({}({value}, 2, {other}) OVER ({total}))", self.random.one_of("lag;lead")),
                    kind,
                ),
                1 | 3 => format!(
                    "{}{value}) OVER ({total} ROWS {frame})",
                    self.random.one_of("first_value(;last_value(;lag(")
                ),
                4 => self.aggregate(kind, &scope, Some(&format!("{total} ROWS {frame}"))),
                5 => {
                    let window = format!("{by_peers} {} {frame}", self.random.one_of("RANGE;GROUPS"));
                    self.aggregate(kind, &scope, Some(&window))
                }
                6 => {
                    let window = if self.random.percent(50) { by_peers } else { self.partition(&scope) };
                    self.aggregate(kind, &scope, Some(&window))
                }
                7 if kind == Kind::Numeric => {
                    format!(
                        "round(({} OVER ({by_peers}))::numeric, 2)",
                        self.random.one_of("percent_rank();cume_dist()")
                    )
                }
                7 => format!("nth_value({value}, 2) OVER ({total} ROWS {frame})"),
                _ => value,
            }
        }));
        format!("SELECT {items} FROM {from}")
    }

    fn partition(&mut self, scope: &[Column]) -> String {
        if self.random.percent(60) { format!("PARTITION BY {}", self.random.pick(scope).sql) } else { String::new() }
    }

    /// FROM and WHERE, and the columns that they give.
    fn source(&mut self, outer: &[Column]) -> (String, Vec<Column>) {
        let (mut sql, mut scope) = self.item(outer);
        let mut conditions = Vec::new();
        let mut joined_from = 0;
        while self.tables_left > 0 && self.random.percent(45) {
            let join = self.random.one_of("JOIN;JOIN;LEFT JOIN;LEFT JOIN;RIGHT JOIN;FULL JOIN;,;LATERAL");
            let (item, columns) = if join == "LATERAL" { self.derived(&scope) } else { self.item(outer) };
            // An ON clause sees only what has been joined since the last comma.
            let visible = [&scope[joined_from..], &columns].concat();
            let mut on = self.link(&scope[joined_from..], &columns);
            match self.random.below(10) {
                0..3 => on += &format!(" AND {}", self.expression(Kind::Bool, &visible, 1)),
                3 => on += &format!(" AND {}", self.link(&scope[joined_from..], &columns)),
                5 if join != "FULL JOIN" => on += &format!(" AND {}", self.condition(&visible)),
                4 if join != "FULL JOIN" => {
                    on = on.replacen(" = ", self.random.one_of(" < ; IS NOT DISTINCT FROM "), 1)
                }
                _ => {}
            }
            match join {
                "," => {
                    sql += &format!(", {item}");
                    conditions.push(on);
                    joined_from = scope.len();
                }
                "LATERAL" => sql += &format!(" {} LATERAL {item} ON true", self.random.one_of("JOIN;LEFT JOIN")),
                _ => sql += &format!(" {join} {item} ON {on}"),
            }
            scope.extend(columns);
        }
        if !outer.is_empty() && self.random.percent(65) {
            let link = self.link(&scope, outer);
            conditions.push(if self.random.percent(80) { link } else { link.replacen(" = ", " > ", 1) });
        }
        if self.random.percent(55) {
            let visible = if self.random.percent(25) { [&scope, outer].concat() } else { scope.clone() };
            conditions.push(self.condition(&visible));
        }
        let filter = if conditions.is_empty() { String::new() } else { format!(" WHERE {}", conditions.join(" AND ")) };
        (format!("FROM {sql}{filter}"), scope)
    }

    fn alias(&mut self) -> String {
        self.aliases += 1;
        format!("r{}", self.aliases)
    }

    fn item(&mut self, outer: &[Column]) -> (String, Vec<Column>) {
        if self.tables_left > 0 && self.aliases < 6 && self.random.percent(18) {
            return self.derived(outer);
        }
        self.tables_left -= 1;
        let alias = self.alias();
        match self.random.below(30) {
            0 => (format!("generate_series(0, 5) {alias} (c0)"), qualify(&alias, &outputs(&[Kind::Int]))),
            1 => {
                let rows =
                    list((0..3).map(|_| format!("({}, {}::text)", self.literal(Kind::Int), self.literal(Kind::Text))));
                (format!("(VALUES {rows}) {alias} (c0, c1)"), qualify(&alias, &outputs(&[Kind::Int, Kind::Text])))
            }
            _ => {
                // The large table may only be the first, and is joined to one other at most.
                let table = self.random.pick(&self.tables);
                self.tables.retain(|table| !table.is_large);
                self.tables_left = self.tables_left.min(if table.is_large { 1 } else { i64::MAX });
                (format!("{} {alias}", table.name), qualify(&alias, &table.columns))
            }
        }
    }

    fn derived(&mut self, outer: &[Column]) -> (String, Vec<Column>) {
        let (kinds, alias) = (self.kinds(), self.alias());
        if self.tables_left > 1 && self.random.percent(10) {
            let (left, right) = (self.select(&kinds, outer), self.select(&[Kind::Int], outer));
            let join = self.random.one_of("JOIN;LEFT JOIN;RIGHT JOIN;FULL JOIN");
            return (
                format!("(SELECT * FROM ({left}) a {join} ({right}) b USING (c0)) {alias}"),
                qualify(&alias, &outputs(&kinds)),
            );
        }
        let body = if self.random.percent(20) { self.limited(&kinds, outer) } else { self.select(&kinds, outer) };
        (format!("({body}) {alias}"), qualify(&alias, &outputs(&kinds)))
    }
}
