package io.rabbitoutbox.sidecar.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The broker's TLS settings, from PEM files as OpenSSL and cert-manager write them. */
record PemFiles(Optional<Path> ca, Optional<Path> certificate, Optional<Path> key) {
    private static final Pattern CERTIFICATE = Pattern.compile("-----BEGIN CERTIFICATE-----([\\w+/=\\s]+)-----END");
    private static final Pattern KEY = Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([\\w+/=\\s]+)-----END");
    private static final char[] NO_PASSWORD = {};
    private static final int DER_SEQUENCE = 0x30;
    private static final int DER_OCTETS = 0x04;

    /** Nothing if no file is named. */
    static Optional<Supplier<SSLContext>> read(Settings settings, Mistakes mistakes) {
        PemFiles files = new PemFiles(settings.tlsCa, settings.tlsCertificate, settings.tlsKey);
        return files.ca
                .or(files::certificate)
                .flatMap(named -> mistakes.attempt("TLS", () -> new RereadValue<>("TLS", files::context)));
    }

    private SSLContext context() {
        try {
            KeyStore trusted = emptyStore();
            for (Certificate each : ca.map(file -> parse("amqp.tls.ca", file, PemFiles::certificates))
                    .orElse(List.of())) {
                trusted.setCertificateEntry("ca" + trusted.size(), each);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(ca.isPresent() ? trusted : null);
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(identity(), NO_PASSWORD);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalArgumentException("the files of amqp.tls cannot be used: " + e.getMessage(), e);
        }
    }

    private KeyStore identity() throws GeneralSecurityException, IOException {
        KeyStore store = emptyStore();
        if (certificate.isPresent()) {
            List<Certificate> chain = parse("amqp.tls.certificate", certificate.get(), PemFiles::certificates);
            PrivateKey secret = parse(
                    "amqp.tls.key",
                    key.orElse(certificate.get()),
                    text -> privateKey(text, chain.get(0).getPublicKey()));
            store.setKeyEntry("client", secret, NO_PASSWORD, chain.toArray(Certificate[]::new));
        }
        return store;
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        // Unlike PKCS12, this type spends no time on encrypting a key that never leaves the memory.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static <T> T parse(String setting, Path file, Function<String, T> parser) {
        try {
            return parser.apply(TextFile.read(file));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(setting + ": " + e.getMessage(), e);
        }
    }

    private static List<Certificate> certificates(String pem) {
        List<Certificate> all = CERTIFICATE
                .matcher(pem)
                .results()
                .map(block -> certificate(block.group(1)))
                .toList();
        if (all.isEmpty()) {
            throw new IllegalArgumentException("the file holds no certificate in PEM");
        }
        return all;
    }

    private static Certificate certificate(String base64) {
        try {
            return CertificateFactory.getInstance("X.509")
                    .generateCertificate(
                            new ByteArrayInputStream(Base64.getMimeDecoder().decode(base64)));
        } catch (CertificateException e) {
            throw new IllegalArgumentException("a certificate in the file is damaged", e);
        }
    }

    private static PrivateKey privateKey(String pem, PublicKey ofCertificate) {
        Matcher block = KEY.matcher(pem);
        if (!block.find()) {
            throw new IllegalArgumentException("the file holds no private key in PEM, or one with a passphrase");
        }
        byte[] bytes = Base64.getMimeDecoder().decode(block.group(2).getBytes(UTF_8));
        try {
            return KeyFactory.getInstance(ofCertificate.getAlgorithm())
                    .generatePrivate(
                            new PKCS8EncodedKeySpec(block.group(1) == null ? bytes : pkcs8(bytes, ofCertificate)));
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("the key is damaged, or not of the certificate's kind", e);
        }
    }

    /**
     * Java reads only PKCS #8, which is a version, the algorithm and then the key in OpenSSL's older form. The algorithm
     * is the first element of the public key's encoding.
     */
    private static byte[] pkcs8(byte[] older, PublicKey ofCertificate) {
        byte[] encoded = ofCertificate.getEncoded();
        int start = 2 + (encoded[1] < 0 ? encoded[1] & 0x7f : 0);
        byte[] algorithm = Arrays.copyOfRange(encoded, start, start + 2 + encoded[start + 1]);
        byte[] versionZero = {2, 1, 0};
        return der(DER_SEQUENCE, versionZero, algorithm, der(DER_OCTETS, older));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        byte[] size = length < 0x80
                ? new byte[] {(byte) length}
                : length < 0x100
                        ? new byte[] {(byte) 0x81, (byte) length}
                        : new byte[] {(byte) 0x82, (byte) (length >> 8), (byte) length};
        ByteBuffer element =
                ByteBuffer.allocate(1 + size.length + length).put((byte) tag).put(size);
        Arrays.stream(parts).forEach(element::put);
        return element.array();
    }
}
