#!/bin/bash
# Sets up a site's server on a Pi or another Debian machine: `install.sh --site-server [NAME...]` runs it.
# It makes a PostgreSQL cluster of its own, so any other on the machine is left alone. Each NAME is a further
# host name or address by which doors reach it. Running it again keeps the data and renews the certificate.
set -euo pipefail

CLUSTER=palmlock
SECRETS=${PALMLOCK_SERVER_SECRETS:-/etc/palmlock-server}
LISTEN=${PALMLOCK_SERVER_LISTEN:-*}
YEARS=30

fail() {
    echo "site-server.sh: $*" >&2
    exit 1
}
as_postgres() { (cd / && runuser -u postgres -- "$@"); }
sql() { as_postgres psql --cluster "$VERSION/$CLUSTER" -XqtA -v ON_ERROR_STOP=1; }
new_key() { openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "$@" 2>/dev/null; }

alternative_names() {
    local name list=()
    for name; do
        [[ $name =~ ^[A-Za-z0-9:][A-Za-z0-9.:-]*$ ]] || fail "'$name' is not a host name or an address"
        [[ $name =~ ^[0-9.]+$|: ]] && list+=("IP:$name") || list+=("DNS:$name")
    done
    (IFS=, && echo "${list[*]}")
}

# Doors keep the authority's certificate, so the server's own can be made anew with other names.
make_certificates() {
    install -d -m 755 "$SECRETS"
    [[ -e $SECRETS/authority.crt ]] ||
        new_key -x509 -days $((YEARS * 365)) -subj "/CN=palmlock site authority" \
            -keyout "$SECRETS/authority.key" -out "$SECRETS/authority.crt"
    new_key -subj "/CN=palmlock site server" -keyout "$SECRETS/server.key" |
        openssl x509 -req -days $((YEARS * 365)) -CA "$SECRETS/authority.crt" -CAkey "$SECRETS/authority.key" \
            -extfile <(echo "subjectAltName=$1") -out "$SECRETS/server.crt" 2>/dev/null ||
        fail "cannot make a certificate for $1"
    chmod 644 "$SECRETS"/*.crt
    chown postgres: "$SECRETS/server.key"
}

configure() {
    local folder=/etc/postgresql/$VERSION/$CLUSTER
    cat >"$folder/conf.d/palmlock.conf" <<END
listen_addresses = '$LISTEN'
max_connections = 300
ssl = on
ssl_cert_file = '$SECRETS/server.crt'
ssl_key_file = '$SECRETS/server.key'
# A door that has lost power must not keep its connection for hours.
tcp_keepalives_idle = 60
END
    grep -q '^hostssl palmlock ' "$folder/pg_hba.conf" ||
        printf '%s\n' 'local all postgres peer' 'hostssl palmlock all all scram-sha-256' >"$folder/pg_hba.conf"
}

((EUID == 0)) || fail "run this with sudo"
command -v apt-get >/dev/null || fail "this needs Debian, Ubuntu or Raspberry Pi OS; see docs/guides/site.md for others"
HOST=$(hostname --short)
read -ra ADDRESSES < <(hostname --all-ip-addresses)
NAMES=$(alternative_names "$@" "$HOST.local" "$HOST" localhost 127.0.0.1 "${ADDRESSES[@]}")

LACKING=()
compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || LACKING+=(postgresql openssl)
# Only Avahi answers to HOSTNAME.local. Raspberry Pi OS has it, and a plain Debian has not.
(($#)) || command -v avahi-daemon >/dev/null || LACKING+=(avahi-daemon libnss-mdns)
if ((${#LACKING[@]})); then
    echo "==> Installing ${LACKING[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${LACKING[@]}" >/dev/null
fi
VERSION=$(pg_lsclusters --no-header | awk -v name="$CLUSTER" '$2 == name { version = $1 } END { print version }')
if [[ ! $VERSION ]]; then
    VERSION=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | cut -d/ -f5 | sort -V | tail -1)
    pg_createcluster --locale C.UTF-8 "$VERSION" "$CLUSTER" -- --data-checksums >/dev/null
    [[ ! -d /run/systemd/system ]] || systemctl daemon-reload
fi
umask 077
make_certificates "$NAMES"
umask 022
configure
pg_ctlcluster "$VERSION" "$CLUSTER" restart

PASSWORD=$(openssl rand -hex 24)
sql <<END
SELECT 'CREATE ROLE palmlock LOGIN CREATEROLE' WHERE to_regrole('palmlock') IS NULL \gexec
SELECT 'CREATE DATABASE palmlock OWNER palmlock' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'palmlock') \gexec
ALTER ROLE palmlock PASSWORD '$PASSWORD';
END
PORT=$(pg_conftool --short "$VERSION" "$CLUSTER" show port)
REACHED=${1:-$HOST.local}
[[ $REACHED != *:* ]] || REACHED=[$REACHED]

cat <<END
==> The site's server is ready. At the first door, which needs a copy of
    $SECRETS/authority.crt if it is another machine, run:

sudo palmlock site create 'postgresql://palmlock:$PASSWORD@$REACHED:$PORT/palmlock?sslrootcert=$SECRETS/authority.crt' --door Front
END
