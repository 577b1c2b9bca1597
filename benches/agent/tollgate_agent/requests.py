"""The HTTP requests of a proof."""


def statuses(server: tuple[str, int], tls: bool, paths: list[str], timeout: float) -> list[int | None]:
    """The status of a GET of each path, over one connection while it lasts. None stands for no answer."""
    # Imported here, since they take a second in an emulated guest and few runs need them.
    import ssl
    from http import client

    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection: client.HTTPConnection = client.HTTPSConnection(*server, timeout=timeout, context=context)
    else:
        connection = client.HTTPConnection(*server, timeout=timeout)
    found: list[int | None] = []
    for path in paths:
        try:
            connection.request("GET", path, headers={"User-Agent": "tollgate", "Accept": "*/*"})
            response = connection.getresponse()
            response.read()
            found.append(response.status)
        except (OSError, client.HTTPException):
            connection.close()
            found.append(None)
    connection.close()
    return found


CALLS = (statuses,)
