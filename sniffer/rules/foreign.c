// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Suricata 8's vocabulary, which tells a rule that is not supported from a misspelt one. */
#include "parser.h"

#include <string.h>

/* Most have an older spelling with underscores, so those are read as dots. */
static const char keywords[] =
	"absent app-layer-event app-layer-protocol app-layer-state asn1 base64.data "
	"base64.decode bsize bypass byte.math cip.service compress.whitespace config datarep "
	"dataset dce.iface dce.opnum dce.stub.data dcerpc.iface dcerpc.opnum dcerpc.stub.data "
	"decode-event dhcp.leasetime dhcp.rebinding.time dhcp.renewal.time dnp3.data dnp3.func "
	"dnp3.ind dnp3.obj dns.additionals.rrname dns.answer.name dns.answers.rrname "
	"dns.authorities.rrname dns.opcode dns.queries.rrname dns.query dns.query.name "
	"dns.rcode dns.response.rrname dns.rrtype domain dotprefix email.cc email.date "
	"email.from email.message.id email.received email.subject email.to email.url "
	"email.x.mailer engine-event enip.capabilities enip.cip.attribute enip.cip.class "
	"enip.cip.extendedstatus enip.cip.instance enip.cip.status enip.command "
	"enip.device.type enip.identity.status enip.product.code enip.product.name "
	"enip.protocol.version enip.revision enip.serial enip.service.name enip.state "
	"enip.status enip.vendor.id entropy file.data file.magic file.name fileext filemagic "
	"filemd5 filename filesha1 filesha256 filesize filestore flow.age flow.bytes "
	"flow.bytes.toclient flow.bytes.toserver flow.elephant flow.pkts flow.pkts.toclient "
	"flow.pkts.toserver flowint flowvar frame from.base64 ftp.command ftp.command.data "
	"ftp.completion.code ftp.dynamic.port ftp.mode ftp.reply ftp.reply.received ftpbounce "
	"ftpdata.command geoip gunzip header.lowercase hostbits http.accept http.accept.enc "
	"http.accept.lang http.client.body http.connection http.content.len http.content.type "
	"http.cookie http.header http.header.names http.header.raw http.host http.host.raw "
	"http.location http.method http.protocol http.raw.header http.raw.host http.raw.uri "
	"http.referer http.request.body http.request.header http.request.line "
	"http.response.body http.response.header http.response.line http.server "
	"http.server.body http.start http.stat.code http.stat.msg http.uri http.uri.normalized "
	"http.uri.raw http.user.agent http2.errorcode http2.frametype http2.header.name "
	"http2.priority http2.settings http2.size.update http2.window icmpv4-csum icmpv4.hdr "
	"icmpv6-csum icmpv6.hdr icmpv6.mtu ike.chosen.sa.attribute ike.exchtype ike.init.spi "
	"ike.key.exchange.payload ike.key.exchange.payload.length ike.nonce.payload "
	"ike.nonce.payload.length ike.resp.spi ike.vendor ikev2.exchtype ip.dst ip.src iprep "
	"ipv4-csum ipv4.hdr ipv6.hdr ja3.hash ja3.string ja3s.hash ja3s.string ja4.hash "
	"krb5.cname krb5.err.code krb5.msg.type krb5.sname krb5.ticket.encryption l3.proto "
	"ldap.request.attribute.type ldap.request.dn ldap.request.operation "
	"ldap.responses.attribute.type ldap.responses.count ldap.responses.dn "
	"ldap.responses.message ldap.responses.operation ldap.responses.result.code lua "
	"luaxform mdns.additionals.rrname mdns.answers.rrname mdns.authorities.rrname "
	"mdns.queries.rrname mdns.response.rrname modbus mqtt.connack.session.present "
	"mqtt.connect.clientid mqtt.connect.flags mqtt.connect.password "
	"mqtt.connect.protocol.string mqtt.connect.username mqtt.connect.willmessage "
	"mqtt.connect.willtopic mqtt.flags mqtt.protocol.version mqtt.publish.message "
	"mqtt.publish.topic mqtt.qos mqtt.reason.code mqtt.subscribe.topic mqtt.type "
	"mqtt.unsubscribe.topic nfq.set.mark nfs.procedure nfs.version ntp.mode "
	"ntp.reference.id ntp.stratum ntp.version pcrexform pgsql.query pktvar quic.cyu.hash "
	"quic.cyu.string quic.sni quic.ua quic.version replace requires rfb.name rfb.secresult "
	"rfb.sectype rpc sdp.attribute sdp.bandwidth sdp.connection.data sdp.email "
	"sdp.encryption.key sdp.media.connection.data sdp.media.encryption.key sdp.media.media "
	"sdp.media.media.info sdp.origin sdp.phone.number sdp.repeat.time sdp.session.info "
	"sdp.session.name sdp.time sdp.timezone sdp.uri sip.content.length sip.content.type "
	"sip.from sip.method sip.protocol sip.request.line sip.response.line sip.stat.code "
	"sip.stat.msg sip.to sip.uri sip.user.agent sip.via smb.named.pipe smb.ntlmssp.domain "
	"smb.ntlmssp.user smb.share smb.version smtp.helo smtp.mail.from smtp.rcpt.to "
	"snmp.community snmp.pdu.type snmp.trap.type snmp.usm snmp.version ssh.hassh "
	"ssh.hassh.server ssh.hassh.server.string ssh.hassh.string ssh.proto ssh.protoversion "
	"ssh.software ssh.softwareversion ssl.state ssl.version stream-event "
	"strip.pseudo.headers strip.whitespace tag tcp.hdr tcp.mss tcp.session tcp.wscale "
	"tcpv4-csum tcpv6-csum template template2 tld tls.alpn tls.cert.chain.len tls.cert.expired "
	"tls.cert.fingerprint tls.cert.issuer tls.cert.notafter tls.cert.notbefore "
	"tls.cert.serial tls.cert.subject tls.cert.valid tls.certs tls.fingerprint tls.issuerdn "
	"tls.random tls.random.bytes tls.random.time tls.sni tls.store tls.subject "
	"tls.subjectaltname tls.version to.lowercase to.md5 to.sha1 to.sha256 to.uppercase "
	"udp.hdr udpv4-csum udpv6-csum uricontent urilen url.decode vlan.id vlan.layers "
	"websocket.flags websocket.mask websocket.opcode websocket.payload xbits xor "
	"zlib.deflate";

bool tg_foreign_keyword(const char *name)
{
	char dotted[64] = "";

	for (size_t i = 0; name[i]; i++) {
		if (i == sizeof(dotted) - 1)
			return false;
		dotted[i] = name[i] == '_' ? '.' : name[i];
	}
	return tg_index(dotted, keywords) >= 0;
}

int tg_foreign_protocol(const char *name)
{
	if (tg_index(
		    name,
		    "http http1 http2 tls ssl ssh ftp ftp-data smtp imap pop3 smb mqtt modbus dnp3 "
		    "pgsql rdp rfb telnet websocket doh2 template") >= 0)
		return TG_TCP;
	if (tg_index(name, "ntp tftp ike ikev2 quic dhcp snmp mdns llmnr bittorrent-dht") >= 0)
		return TG_UDP;
	return tg_index(name, "dns dcerpc nfs enip krb5 sip ldap ether arp") >= 0 ? 0 : -1;
}
