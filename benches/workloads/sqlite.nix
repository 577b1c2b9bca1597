let
  folder = { params, data, ... }: if params.storage == "disk" then data else "/dev/shm/sqlite";
  statements =
    params:
    if params.statements != null then
      params.statements
    else if params.storage == "disk" && params.operation == "write" then
      100
    else
      2000;
in
import ./shared/repeated.nix {
  description = "Single-row statements with the sqlite3 shell, each a transaction of its own";
  packages = {
    nix = [ "sqlite" ];
    debian = [ "sqlite3" ];
  };
  params = {
    operation = {
      default = "write";
      choices = [
        "write"
        "read"
      ];
      description = "Replace a row, or select one. Keys are scattered, and values have 100 bytes.";
    };
    storage = {
      default = "disk";
      choices = [
        "disk"
        "memory"
      ];
      description = "Where the database is: on the data disk, or on a tmpfs.";
    };
    statements = {
      default = null;
      type = "int";
      paper = 100000;
      min = 1;
      max = 10000000;
      description = "Statements in each run of the shell, and rows in the table: 100 for writes to disk, else 2,000.";
    };
  };
  prepare =
    { params, ... }@context:
    let
      rows = toString (statements params);
      numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT ${rows})";
      statement =
        if params.operation == "write" then
          "REPLACE INTO t VALUES (%d, randomblob(100));"
        else
          "SELECT 1 FROM t WHERE key = %d AND length(value) <> 100;";
    in
    ''
      rm -rf ${folder context}; mkdir -p ${folder context}
      sqlite3 ${folder context}/db "CREATE TABLE t (key INTEGER PRIMARY KEY, value BLOB);
        ${numbers} INSERT INTO t SELECT i, randomblob(100) FROM n;
        ${numbers} SELECT printf('${statement}', i * 2654435761 % ${rows}) FROM n" > statements.sql
    '';
  job =
    { params, ... }@context:
    {
      units = statements params;
      command = "exec sqlite3 -bail ${folder context}/db < statements.sql";
    };
  headline = "rate";
  better = "higher";
}
