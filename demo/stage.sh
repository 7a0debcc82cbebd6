# Sets the stage for the demo: a model, a private PostgreSQL holding the sample, and a configuration for both.
# QUERYGATE_DEMO_MODEL names a GGUF file to use instead of downloading one.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

stage=${QUERYGATE_DEMO_FOLDER:-$root/.local/demo}
querygate=$build/querygate
export QUERYGATE_CONFIG=$stage/querygate.yaml
postgres_bin=${PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)}

# PostgreSQL refuses to run as root, and its user may be unable to enter the current folder.
as_server() {
    local become=()
    ((EUID)) || become=(setpriv --reuid nobody --regid nogroup --clear-groups)
    (cd "$cluster" && "${become[@]}" "$postgres_bin/$1" -D data "${@:2}" >/dev/null {lock}>&-)
}

as_owner() {
    "$postgres_bin/psql" -qXAt -v ON_ERROR_STOP=1 -h "$cluster" -U postgres "$@"
}

stop_database() {
    [[ ! -e $cluster/data/postmaster.pid ]] || as_server pg_ctl --mode immediate stop
    rm -rf "$cluster"
}

# The cluster listens only on a socket in a folder that nobody else may enter. The folder is under /tmp
# because a socket's path is limited to about 100 bytes.
start_database() {
    say "Starting a private PostgreSQL and loading the sample"
    cluster=$(mktemp -d /tmp/querygate-demo.XXXXXX)
    trap stop_database EXIT
    ((EUID)) || chown nobody "$cluster"
    # The user's own connection settings are for their own databases.
    unset "${!PG@}"
    as_server initdb --username postgres --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync
    as_server pg_ctl --log log --options "-k $cluster -c listen_addresses= -c fsync=off -c timezone=UTC" start

    as_owner postgres -c 'CREATE DATABASE helpdesk' -c 'CREATE ROLE reader LOGIN'
    as_owner helpdesk -f "$root/demo/schema.sql" -f "$root/demo/rows.sql" -f "$root/demo/articles.sql" \
        -c 'GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader' -c ANALYZE >/dev/null
}

set_stage() {
    [[ -x $querygate ]] || die "$querygate is not built: run make"
    mkdir -p "$stage"
    exec {lock}>"$stage/lock"
    flock --nonblock "$lock" || die "another demo is running from $stage: stop it first"

    model=${QUERYGATE_DEMO_MODEL:-$("$root/scripts/get-model")}
    [[ -f $model ]] || die "there is no model file at $model"
    model=$(realpath "$model")

    start_database
    rm -f "$stage"/audit.db*
    local config
    config=$(<"$root/demo/querygate.yaml")
    config=${config/url: /"url: host=$cluster "}
    printf '%s\n' "${config/model.gguf/"$model"}" >"$QUERYGATE_CONFIG"
}
