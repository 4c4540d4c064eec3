package io.rabbitoutbox.amqp.connection;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.versions.BrokerVersion;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Refusals of versions that the tests have no server for, and names that read like the broker's own words. */
class BrokerErrorsTest {
    private static final BrokerVersion CURRENT = new BrokerVersion("4.3.6");

    @ParameterizedTest
    @CsvSource({
        "4.2.6,true",
        "4.3.0,true",
        "4.3.0+2.gabc,true",
        "4.2.5,false",
        "4.2.7,false",
        "4.3.1,false",
        "3.10.8,false"
    })
    void theVersionsThatNeedConfigureToVerifyAreNamed(String version, boolean named) {
        String advice = Refusals.explain(
                        "declare",
                        refusal(
                                403,
                                "ACCESS_REFUSED - configure access to queue 'q' in vhost '/' refused for user 'u'"),
                        new BrokerVersion(version))
                .remedy();

        assertThat(advice.contains("RabbitMQ " + version + " asks for the configure permission"))
                .isEqualTo(named);
        assertThat(advice.contains("verifyOnly()")).isEqualTo(!named);
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "404,NOT_FOUND - no queue 'q' in vhost '/',NOT_DECLARED",
                "406,PRECONDITION_FAILED - inequivalent arg 'x-max-length' for queue 'q',DECLARED_DIFFERENTLY",
                "406,PRECONDITION_FAILED - cannot declare queue 'q': queue limit,BROKER_REFUSED",
                "403,ACCESS_REFUSED - access to queue 'q' in vhost '/',MAY_NOT_DECLARE",
                "403,ACCESS_REFUSED - access to exchange 'amq.default' in vhost '/',BROKER_REFUSED"
            })
    void aRefusalHasACodeAndASeparateRemedy(int reply, String text, SetupException.Code code) {
        SetupException explained = Refusals.explain("declare", refusal(reply, text), CURRENT);

        assertThat(explained.code()).isEqualTo(code);
        assertThat(explained.problem()).contains(text).doesNotContain(explained.remedy());
    }

    @Test
    void aNameDecidesNothing() {
        assertThat(BrokerErrors.isUnavailable(refusal(404, "NOT_FOUND - no queue 'timeout is down' in vhost '/'")))
                .isFalse();
        assertThat(BrokerErrors.isUnavailable(
                        refusal(404, "NOT_FOUND - queue 'no ' in vhost '/' has crashed and failed to restart")))
                .isTrue();
        assertThat(BrokerErrors.refusesTopic(
                        refusal(403, "ACCESS_REFUSED - access to exchange 'access to topic '' in vhost '/'")))
                .isFalse();
        assertThat(BrokerErrors.refusesTopic(refusal(403, "ACCESS_REFUSED - write access to topic 'k' in exchange")))
                .isTrue();
        assertThat(Refusals.explain(
                                "declare",
                                refusal(403, "ACCESS_REFUSED - access to queue 'amq.default' in vhost '/'"),
                                CURRENT)
                        .remedy())
                .doesNotContain("amq.default");
    }

    private static ShutdownSignalException refusal(int code, String text) {
        AMQP.Channel.Close close = new AMQP.Channel.Close.Builder()
                .replyCode(code)
                .replyText(text)
                .classId(50)
                .methodId(10)
                .build();
        return new ShutdownSignalException(false, false, close, "channel");
    }
}
