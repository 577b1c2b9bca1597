#!/bin/sh
# mysql-server.sh DATA OPTION...: serves an empty database, with MariaDB where that stands in for MySQL.
set -eu
data=$1
shift
rm -rf "$data"
mkdir -p "$data"
set -- --user=root --datadir="$data" --tmpdir="$data" --socket="$PWD/socket" --init-file="$PWD/init.sql" "$@"
echo 'CREATE DATABASE IF NOT EXISTS sbtest;' >init.sql

if command -v mariadbd >/dev/null; then
  # Without accounts it needs no system tables, which take half a minute to make under emulation.
  exec mariadbd --no-defaults --skip-grant-tables --skip-ssl "$@"
fi
mysqld --no-defaults --initialize-insecure --user=root --datadir="$data"
printf '%s\n' 'CREATE USER sbtest;' 'GRANT ALL ON sbtest.* TO sbtest;' >>init.sql
exec mysqld --no-defaults --tls-version= --mysqlx=off --skip-log-bin "$@"
