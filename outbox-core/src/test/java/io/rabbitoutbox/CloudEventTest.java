package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rabbitoutbox.jackson3.Jackson3Codec;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class CloudEventTest {
    private static final String HEAD = "'specversion':'1.0','id':'7','source':'/shop','type':'order.placed'";
    private static final String DATA = "{'id':'o-é','total':0.10000000000000000001}";
    private static final Order ORDER = new Order("o-é", new BigDecimal("0.10000000000000000001"));

    record Order(String id, BigDecimal total) {}

    record Envelope(String id, Order data) {}

    @ParameterizedTest
    @ValueSource(strings = {"cloudEvents:", "cloudEvents_", "ce-", "ce_", "Ce-"})
    void binaryAttributesAreFoundUnderEachPrefix(String prefix) throws IOException {
        Message message = Message.to("x", "k", new byte[0])
                .withHeaders(
                        Map.of(prefix + "id", 7L, prefix + "source", "/shop".getBytes(UTF_8), prefix + "type", "t"));

        assertThat(CloudEvent.of(Body.of(message)).type()).isEqualTo("t");
        assertThat(CloudEvent.idOf(message.withId("own"))).isEqualTo("/shop 7");
        assertThat(CloudEvent.idOf(message.withHeader(prefix + "source", null).withId("own")))
                .isEqualTo("own");
        assertThatThrownBy(() -> CloudEvent.of(Body.of(message.withHeader("CE_ID", "8"))))
                .hasMessageContaining("two values for id");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{HEAD,'data':DATA}",
                "\uFEFF { 'data' : DATA , HEAD, 'subject': null, 'other': {'id': 8} }",
                "{HEAD,'datacontenttype':'application/vnd.order+json; charset=latin1','data':DATA}",
                "{HEAD,'data':null,'data_base64':'eyJpZCI6Im8tw6kiLCJ0b3RhbCI6MC4xMDAwMDAwMDAwMDAwMDAwMDAwMX0='}"
            })
    void aClassGetsTheDataOfAStructuredEvent(String json) throws IOException {
        Message message = structured(json);

        assertThat(CloudEvent.idOf(message)).isEqualTo("/shop 7");
        assertThat(Codec.json(Order.class).read(Body.of(message))).isEqualTo(ORDER);
        assertThat(Jackson3Codec.of(Order.class, JsonMapper.shared()).read(Body.of(message)))
                .isEqualTo(ORDER);
    }

    @Test
    void whatCanHoldAWholeEventGetsItUnlessItsTypeIsACloudEvent() throws IOException {
        Body body = Body.of(structured("{HEAD,'data':{'id':'o-é'}}"));

        assertThat(Codec.json(Envelope.class).read(body)).isEqualTo(new Envelope("7", new Order("o-é", null)));
        assertThat(Codec.json(JsonNode.class).read(body).get("id").asText()).isEqualTo("7");
        assertThat(Codec.text().read(body)).contains("specversion");
        assertThat(type(Codec.json(JsonNode.class))
                        .asCloudEvent("/")
                        .codec()
                        .read(body)
                        .get("id")
                        .asText())
                .isEqualTo("o-é");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    {HEAD,'data':'é'}                                       | é
                    {HEAD,'data':'é','datacontenttype':'text/xml'}          | é
                    {HEAD,'data':'é','datacontenttype':'application/json'}  | "é"
                    {'data':1.50,HEAD}                                      | 1.50
                    {HEAD,'data':true}                                      | true
                    {HEAD}                                                  | ``
                    """)
    void dataIsTextOrJsonAsItsContentTypeSays(String json, String data) throws IOException {
        byte[] latin = new String(structured(json).payload(), UTF_8).getBytes(ISO_8859_1);
        Message message = structured(json).withPayload(latin).withContentEncoding("ISO-8859-1");

        assertThat(CloudEvent.dataOf(Body.of(message)).text()).isEqualTo(data);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    {'id':'7','type':''}                      | no source and no type
                    [{HEAD}]                                  | not a JSON object
                    {HEAD}{HEAD}                              | more than one
                    {HEAD,'data':1,'data_base64':'AA=='}      | data twice
                    {HEAD,'data_base64':'?'}                  | not valid JSON
                    {HEAD,'id':'8'}                           | not valid JSON
                    {HEAD                                     | not valid JSON
                    """)
    void aBrokenEventNamesTheCause(String json, String cause) {
        assertThatThrownBy(() -> CloudEvent.of(Body.of(structured(json))))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aBinaryEventHasTheMessagesIdWheneverThatIsSet() {
        MessageType<Order> type = type(Codec.json(Order.class)).asCloudEvent("/shop");
        Message message = type.withId(Order::id).message(ORDER);

        assertThat(message.payload()).asString(UTF_8).isEqualTo(DATA.replace('\'', '"'));
        assertThat(message.contentType()).isEqualTo("application/json");
        assertThat(message.headers())
                .containsEntry("cloudEvents:specversion", "1.0")
                .containsEntry("cloudEvents:id", "o-é")
                .containsEntry("cloudEvents:source", "/shop")
                .containsEntry("cloudEvents:type", "order.placed");
        assertThat(Instant.parse((String) message.headers().get("cloudEvents:time")))
                .isNotNull();
        assertThat(message.withId("later").headers()).containsEntry("cloudEvents:id", "later");
        assertThatThrownBy(() -> type.asCloudEvent("no uri")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aStructuredEventCarriesJsonTextAndBytesInTheirPlaces() throws IOException {
        assertThat(written(Codec.json(Order.class), ORDER).get("data").get("id").asText())
                .isEqualTo("o-é");
        assertThat(written(Codec.text(), "é").get("data").asText()).isEqualTo("é");
        assertThat(written(Codec.bytes(), new byte[] {-1}).get("data_base64").asText())
                .isEqualTo("/w==");
    }

    private static <T> JsonNode written(Codec<T> codec, T payload) throws IOException {
        MessageType<T> type = type(codec).asStructuredCloudEvent("/shop");
        Message message = type.message(payload).withId("first").withId("7");
        JsonNode event = new ObjectMapper().readTree(message.payload());

        assertThat(message.contentType()).isEqualTo("application/cloudevents+json");
        assertThat(event.get("id").asText()).isEqualTo("7");
        assertThat(event.get("specversion").asText()).isEqualTo("1.0");
        assertThat(event.get("datacontenttype").asText()).isEqualTo(codec.contentType());
        assertThat(type.codec().read(Body.of(message))).isEqualTo(payload);
        return event;
    }

    private static <T> MessageType<T> type(Codec<T> codec) {
        return MessageType.of(Exchange.topic("orders"), "order.placed", codec);
    }

    private static Message structured(String json) {
        byte[] payload = json.replace("HEAD", HEAD)
                .replace("DATA", DATA)
                .replace('\'', '"')
                .getBytes(UTF_8);
        return Message.to("x", "k", payload).withContentType("application/cloudevents+json");
    }
}
