-- Where an asynchronous exception is delivered, and that throwTo waits for delivery.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import GHC.Conc

blocked :: ThreadId -> IO ()
blocked t = threadStatus t >>= \s -> case s of
  ThreadBlocked why | why /= BlockedOnOther -> pure ()   -- "other" is a migration in progress
  _ -> yield >> blocked t

-- The victim spins (masked) until the thrower is blocked in throwTo, then runs `body`.
trial :: String -> (IO () -> IO ()) -> ((String -> IO ()) -> IO ()) -> IO ()
trial name masker body = do
  logR <- newIORef []; go <- newIORef False; done <- newEmptyMVar; up <- newEmptyMVar
  let note s = modifyIORef logR (s :)
      spin = readIORef go >>= \g -> unless g (yield >> spin)
  v <- forkOn 1 $ do
    (masker (putMVar up () >> spin >> body note >> note "end of mask") >> note "unmasked")
      `catch` \e -> note (show (e :: AsyncException))
    putMVar done ()
  takeMVar up
  k <- forkOn 0 (killThread v)
  blocked k
  s <- threadStatus k
  threadDelay 20000
  writeIORef go True
  takeMVar done
  readIORef logR >>= \l -> print (name, s, reverse l)

main :: IO ()
main = do
  empty <- newEmptyMVar; full <- newMVar ()
  trial "no blocking" mask_ (\n -> n "a")
  trial "full MVar" mask_ (\n -> readMVar full >> n "a")
  trial "empty MVar" mask_ (\n -> n "a" >> takeMVar empty >> n "b")
  trial "retry" mask_ (\n -> n "a" >> atomically retry)
  trial "allowInterrupt" mask_ (\n -> n "a" >> allowInterrupt >> n "b")
  trial "delay" mask_ (\n -> n "a" >> threadDelay 50000000 >> n "b")
  trial "uninterruptible" uninterruptibleMask_ (\n -> threadDelay 2000 >> allowInterrupt >> n "a")
  r <- try (uninterruptibleMask_ (myThreadId >>= killThread))
  print (r :: Either AsyncException ())
  forM_ [id, mask_, uninterruptibleMask_] $ \w -> do
    o <- newEmptyMVar
    _ <- w (forkIOWithUnmask (\u -> (,) <$> getMaskingState <*> u getMaskingState >>= putMVar o))
    takeMVar o >>= print
  putMVar empty ()
