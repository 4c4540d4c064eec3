package io.rabbitoutbox.servers;

import static java.util.concurrent.TimeUnit.DAYS;

import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import okhttp3.tls.HandshakeCertificates;
import okhttp3.tls.HeldCertificate;

/** A broker's TLS listener: its generated certificates, and the configuration lines that serve them. */
record TlsListener(int port, Path caCertificate, SSLContext clientContext, Identity client, List<String> config) {
    /** The certificate and key of the broker's default user. */
    record Identity(Path certificate, Path key, SSLContext context) {}

    private static final int VALID_DAYS = 30;

    static TlsListener generate(Sandbox sandbox, String hostName) {
        HeldCertificate ca = new HeldCertificate.Builder()
                .certificateAuthority(0)
                .duration(VALID_DAYS, DAYS)
                .build();
        HeldCertificate server = new HeldCertificate.Builder()
                .commonName(hostName)
                .addSubjectAlternativeName(hostName)
                .duration(VALID_DAYS, DAYS)
                .signedBy(ca)
                .build();
        SSLContext clientContext = new HandshakeCertificates.Builder()
                .addTrustedCertificate(ca.certificate())
                .build()
                .sslContext();
        HeldCertificate user = new HeldCertificate.Builder()
                .commonName(RabbitNode.USER)
                .duration(VALID_DAYS, DAYS)
                .signedBy(ca)
                .build();
        Identity client = new Identity(
                sandbox.write("client.pem", user.certificatePem()),
                sandbox.write("client.key", user.privateKeyPkcs8Pem()),
                new HandshakeCertificates.Builder()
                        .addTrustedCertificate(ca.certificate())
                        .heldCertificate(user)
                        .build()
                        .sslContext());
        int port = Loopback.freePort();
        Path caFile = sandbox.write("ca.pem", ca.certificatePem());
        List<String> config = List.of(
                "listeners.ssl.1 = " + Loopback.HOST + ":" + port,
                "ssl_options.cacertfile = " + caFile,
                "ssl_options.certfile = " + sandbox.write("server.pem", server.certificatePem()),
                "ssl_options.keyfile = " + sandbox.write("server.key", server.privateKeyPkcs8Pem()),
                "ssl_options.verify = verify_peer",
                "ssl_options.fail_if_no_peer_cert = false");
        return new TlsListener(port, caFile, clientContext, client, config);
    }
}
