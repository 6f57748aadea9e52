-- Delimited continuations: resuming many times, deep stacks, masking, handlers and missing prompts.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Control.Concurrent.STM
import Control.Exception
import Control.Monad
import GHC.Exts
import GHC.IO
import System.Mem

data Tag a = Tag (PromptTag# a)

newTag :: IO (Tag a)
newTag = IO (\s -> case newPromptTag# s of (# t, tag #) -> (# t, Tag tag #))

prompt :: Tag a -> IO a -> IO a
prompt (Tag tag) (IO m) = IO (prompt# tag m)

control0 :: Tag a -> ((IO b -> IO a) -> IO a) -> IO b
control0 (Tag tag) f = IO (control0# tag (\k -> unIO (f (\(IO m) -> IO (k m)))))

choose :: Tag [a] -> [b] -> IO b
choose tag options = control0 tag (\k -> concat <$> mapM (prompt tag . k . pure) options)

{-# NOINLINE deep #-}
deep :: Int -> IO Int -> IO Int
deep 0 bottom = bottom
deep n bottom = deep (n - 1) bottom >>= \r -> pure $! r + n

state :: String -> IO ()
state place = getMaskingState >>= \s -> putStrLn (place ++ " " ++ show s)

missing :: IO a -> IO ()
missing act = (act >> putStrLn "captured") `catch` \e -> putStrLn (take 35 (dropWhile (/= '#') (show (e :: SomeException))))

main :: IO ()
main = do
  pairs <- newTag
  prompt pairs (do { a <- choose pairs [1, 2, 3 :: Int]; b <- choose pairs "xy"; pure [(a, b)] }) >>= print
  number <- newTag
  other <- newTag
  prompt number (deep 100000 (prompt other (deep 10 (control0 number (\k -> performMajorGC >> (+) <$> k (pure 1) <*> k (pure 2))))))
    >>= print
  unit <- newTag
  forM_ [id, mask_, uninterruptibleMask_] $ \around -> do
    prompt unit $ do
      mask_ (control0 unit (\k -> state "handler" >> around (k (state "resumed") >> state "after")) >> state "inside")
      state "outside"
    prompt unit $ do
      (control0 unit (\k -> around (k (state "plain"))) >> throwIO Overflow) `catch` \e -> state (show (e :: ArithException))
      state "caught"
  missing (control0 unit (const (pure ())))
  missing (prompt unit (evaluate (unsafePerformIO (control0 unit (const (pure ())))) :: IO ()))
  missing (prompt unit (atomically (unsafeCoerce# (control0 unit (const (pure ())) :: IO ()))))
